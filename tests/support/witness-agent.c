/* An ACP agent for the fault suite. It is as cheap as instant-agent.c, streams its answer, keeps a
 * journal that owes nothing to Slipway, and clings to life as a bad agent would.
 *
 * A prompt is "NAME CHUNKS PAUSE_MS STRAYS". The answer is "NAME:1 NAME:2 ...", with a pause after
 * each chunk. If STRAYS is 1 it first leaves a child behind, in a session of its own.
 *
 * Each line of the file AGENT_LOG is "UNIX_US PID TASK_ID EVENT NAME", where EVENT is `prompt`,
 * `answered`, or `overlap` if an earlier agent of the task, or its child, was alive at its start.
 */
#include "tests/support/agent-wire.h"

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int journal;
static const char *task_id;

static void note(const char *event, const char *name)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* One short write, so that the lines of agents do not interleave. */
    dprintf(journal, "%lld %d %s %s %s\n", now.tv_sec * 1000000LL + now.tv_nsec / 1000,
            (int)getpid(), task_id, event, name);
}

/* The kernel holds the lock until this process and its children have all ended. */
static void claim_task(void)
{
    uint64_t hash = 0;
    for (const char *letter = task_id; *letter; letter++) {
        hash = hash * 1099511628211U + (unsigned char)*letter;
    }
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)(hash >> 2), .l_len = 1};
    if (fcntl(journal, F_OFD_SETLK, &lock) != 0) {
        note("overlap", "-");
    }
}

static void leave_stray(void)
{
    if (fork() == 0) {
        setsid();
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        for (;;) {
            pause();
        }
    }
}

static void answer_prompt(span_t id, span_t params)
{
    span_t blocks = member(params.start, "prompt");
    span_t quoted = member(blocks.start ? blocks.start + 1 : NULL, "text");
    char text[64] = "";
    if (quoted.start) {
        snprintf(text, sizeof text, "%.*s", quoted.length - 2, quoted.start + 1);
    }
    char *numbers = text + strcspn(text, " ");
    if (*numbers) {
        *numbers++ = '\0';
    }
    long chunks = strtol(numbers, &numbers, 10);
    long pause_ms = strtol(numbers, &numbers, 10);
    note("prompt", text);
    if (strtol(numbers, NULL, 10)) {
        leave_stray();
    }
    for (long chunk = 1; chunk <= chunks; chunk++) {
        printf("{\"jsonrpc\":\"2.0\",\"method\":\"session/update\","
               "\"params\":{\"sessionId\":\"witness\","
               "\"update\":{\"sessionUpdate\":\"agent_message_chunk\","
               "\"content\":{\"type\":\"text\",\"text\":\"%s:%ld \"}}}}\n",
               text, chunk);
        fflush(stdout);
        nanosleep(&(struct timespec){pause_ms / 1000, pause_ms % 1000 * 1000000}, NULL);
    }
    note("answered", text);
    answer(id, "\"result\":{\"stopReason\":\"end_turn\"}");
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    const char *path = getenv("AGENT_LOG");
    task_id = getenv("SLIPWAY_TASK_ID");
    journal = path ? open(path, O_WRONLY | O_APPEND) : -1;
    if (journal < 0 || !task_id) {
        fputs("needs AGENT_LOG and SLIPWAY_TASK_ID\n", stderr);
        return 1;
    }
    claim_task();
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        span_t id = member(line, "id");
        span_t method = member(line, "method");
        if (!id.start || !method.start) {
            continue;
        }
        if (is_string(method, "initialize")) {
            answer(id, "\"result\":{\"protocolVersion\":1,\"authMethods\":[],"
                       "\"agentCapabilities\":{\"sessionCapabilities\":{\"resume\":{}}}}");
        } else if (is_string(method, "session/prompt")) {
            answer_prompt(id, member(line, "params"));
        } else {
            answer(id, "\"result\":{\"sessionId\":\"witness\"}");
        }
    }
    free(line);
    return 0;
}
