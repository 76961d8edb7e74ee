#include "services/cli/up/spawn.h"

#include "services/cli/up/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 127
};

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static Problem *detach(arena_t *arena, int output)
{
    if (output >= 0 && (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)) {
        return system_problem(arena, "could not redirect output");
    }
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || setsid() < 0) {
        return system_problem(arena, "could not leave the terminal");
    }
    closefrom(STDERR_FILENO + 1);
    return NULL;
}

static int run_child(const spawn_t *spawn, int output, pid_t parent)
{
    arena_t *arena = arena_new();
    Problem *problem = detach(arena, output);
    reset_signals();
    if (!problem && spawn->prepare) {
        problem = spawn->prepare(arena, spawn->context);
    }
    /* Last, because the kernel forgets it when `prepare` changes the user. */
    prctl(PR_SET_PDEATHSIG, spawn->orphan_signal);
    if (getppid() != parent) {
        return EXIT_FAILURE;
    }
    if (!problem && spawn->main) {
        return spawn->main(arena, spawn->context);
    }
    if (!problem) {
        execve(spawn->arguments[0], (char *const *)spawn->arguments,
               (char *const *)spawn->environment);
        problem = system_problem(arena, "could not run \"%s\"", spawn->arguments[0]);
    }
    fprintf(stderr, "%s\n", problem->detail);
    return EXIT_CANNOT_RUN;
}

pid_t spawn_start(const spawn_t *spawn, int output)
{
    /* Until the child has reset them, our handlers would take its signals for ours. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &previous);
    fflush(stdout);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        int status = run_child(spawn, output, parent);
        fflush(stdout);
        _exit(status);
    }
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return child;
}

bool spawn_wait(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return status == 0;
}

bool spawn_run(const spawn_t *spawn, int output)
{
    pid_t child = spawn_start(spawn, output);
    return child > 0 && spawn_wait(child);
}
