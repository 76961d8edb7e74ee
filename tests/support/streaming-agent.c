/* An ACP agent whose turn never ends. It sends one chunk, and then AGENT_CHUNKS_PER_S a second if
 * that is set. Each chunk is the time of its sending, in microseconds, and a space. */
#include "tests/support/agent-wire.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void send_chunk(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    dprintf(STDOUT_FILENO,
            "{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\","
            "\"update\":{\"sessionUpdate\":\"agent_message_chunk\","
            "\"content\":{\"type\":\"text\",\"text\":\"%lld \"}}}}\n",
            now.tv_sec * 1000000LL + now.tv_nsec / 1000);
}

/* Until its launcher says anything more, or hangs up. */
static void stream(void)
{
    const char *rate = getenv("AGENT_CHUNKS_PER_S");
    int pause_ms = rate ? (int)(1000 / strtol(rate, NULL, 10)) : -1;
    do {
        send_chunk();
    } while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, pause_ms) == 0);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        span_t id = member(line, "id");
        span_t method = member(line, "method");
        if (is_string(method, "initialize")) {
            answer(id, "\"result\":{\"protocolVersion\":1}");
        } else if (is_string(method, "session/new")) {
            answer(id, "\"result\":{\"sessionId\":\"s\"}");
        } else if (is_string(method, "session/prompt")) {
            stream();
            break;
        }
    }
    free(line);
    return 0;
}
