/* An ACP agent that does no work: it answers "done" to every prompt, and exits when stdin ends.
 *
 *   AGENT_LOG       a file to which each prompt appends "UNIX_NS PID"
 *   AGENT_LOG_TEXT  if set, that line also has the prompt's content blocks, as JSON
 *   AGENT_FAILS     if set, the answer is an error
 *   AGENT_DELAY_MS  a pause between the log line and the answer
 *
 * It links nothing, and reads JSON in place, so that a benchmark measures its launcher alone. */
#include "tests/support/agent-wire.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static void log_prompt(span_t blocks)
{
    const char *path = getenv("AGENT_LOG");
    if (!path) {
        return;
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char prefix[64];
    int length = snprintf(prefix, sizeof prefix, "%lld %d ",
                          now.tv_sec * 1000000000LL + now.tv_nsec, (int)getpid());
    /* One write, so that the lines of agents that share the log do not interleave. */
    struct iovec line[] = {
        {prefix, (size_t)length},
        {(void *)blocks.start, getenv("AGENT_LOG_TEXT") ? (size_t)blocks.length : 0},
        {"\n", 1},
    };
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (descriptor < 0 || writev(descriptor, line, 3) < 0) {
        perror(path);
        exit(1);
    }
    close(descriptor);
}

static void delay_answer(void)
{
    const char *text = getenv("AGENT_DELAY_MS");
    if (text) {
        long delay_ms = strtol(text, NULL, 10);
        nanosleep(&(struct timespec){delay_ms / 1000, delay_ms % 1000 * 1000000}, NULL);
    }
}

static void answer_prompt(span_t id, span_t params)
{
    log_prompt(member(params.start, "prompt"));
    delay_answer();
    if (getenv("AGENT_FAILS")) {
        answer(id, "\"error\":{\"code\":-32603,\"message\":\"failed as asked\"}");
        return;
    }
    printf("{\"jsonrpc\":\"2.0\",\"method\":\"session/update\","
           "\"params\":{\"sessionId\":\"instant\","
           "\"update\":{\"sessionUpdate\":\"agent_message_chunk\","
           "\"content\":{\"type\":\"text\",\"text\":\"done\"}}}}\n");
    answer(id, "\"result\":{\"stopReason\":\"end_turn\"}");
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        span_t id = member(line, "id");
        span_t method = member(line, "method");
        if (!id.start || !method.start) {
            continue;
        }
        if (is_string(method, "initialize")) {
            answer(id, "\"result\":{\"protocolVersion\":1,\"agentCapabilities\":{},"
                       "\"authMethods\":[]}");
        } else if (is_string(method, "session/new")) {
            answer(id, "\"result\":{\"sessionId\":\"instant\"}");
        } else if (is_string(method, "session/prompt")) {
            answer_prompt(id, member(line, "params"));
        } else {
            answer(id, "\"error\":{\"code\":-32601,\"message\":\"Method not found\"}");
        }
    }
    free(line);
    return 0;
}
