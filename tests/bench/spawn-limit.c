/* The ceiling for any system that starts one agent process per launch: start the agent, hold the
 * three-request conversation and reap it, on every core, with no HTTP, bus or database.
 * Usage: spawn-limit AGENT LAUNCHES. Prints one line of JSON. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS_PER_CORE = 2
};

static void ask(int agent, const char *method)
{
    char reply[1024] = "";
    dprintf(agent, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{}}\n", method);
    if (read(agent, reply, sizeof reply - 1) <= 0 || !strstr(reply, "\"result\"")) {
        errx(1, "no answer to %s", method);
    }
}

static void launch(char *program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        err(1, "could not make a socket pair");
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child = 0;
    if (posix_spawn(&child, program, &actions, NULL, (char *[]){program, NULL}, environ) != 0) {
        errx(1, "could not start %s", program);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    ask(ends[0], "initialize");
    ask(ends[0], "session/new");
    ask(ends[0], "session/prompt");
    close(ends[0]);
    waitpid(child, NULL, 0);
}

static void start_worker(char *program, long launches)
{
    pid_t worker = fork();
    if (worker < 0) {
        err(1, "could not start a worker");
    }
    if (worker == 0) {
        for (long i = 0; i < launches; i++) {
            launch(program);
        }
        _exit(0);
    }
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double to_ms(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int count, char **arguments)
{
    long launches = count == 3 ? strtol(arguments[2], NULL, 10) : 0;
    if (launches < 1) {
        errx(2, "usage: spawn-limit AGENT LAUNCHES");
    }
    long workers = WORKERS_PER_CORE * sysconf(_SC_NPROCESSORS_ONLN);
    double began_s = now_s();
    for (long worker = 0; worker < workers; worker++) {
        start_worker(arguments[1], (launches + worker) / workers);
    }
    int status = 0;
    while (wait(&status) > 0) {
        if (status != 0) {
            return 1;
        }
    }
    double elapsed_s = now_s() - began_s;

    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    printf("{\"launches_per_s\":%f,\"cpu_ms_per_launch\":%f}\n", (double)launches / elapsed_s,
           (to_ms(used.ru_utime) + to_ms(used.ru_stime)) / (double)launches);
    return 0;
}
