#include "services/cli/scripted-agent/wire.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_LINE_BYTES = 16 << 20,
    READ_BYTES = 16 << 10
};

/* Not stdio's buffer, which cannot tell whether it holds anything. */
static struct {
    char bytes[READ_BYTES];
    size_t start;
    size_t end;
} input;

/* What is past the limit is dropped, so such a line fails to parse. False at the end. */
static bool read_line(buffer_t *line)
{
    buffer_truncate(line, 0);
    for (const char *newline = NULL; !newline;) {
        if (input.start == input.end) {
            ssize_t size = read(STDIN_FILENO, input.bytes, sizeof input.bytes);
            if (size <= 0) {
                return false;
            }
            input.start = 0;
            input.end = (size_t)size;
        }
        const char *rest = input.bytes + input.start;
        newline = memchr(rest, '\n', input.end - input.start);
        size_t size = newline ? (size_t)(newline - rest) + 1 : input.end - input.start;
        if (line->size < MAX_LINE_BYTES) {
            buffer_append(line, rest, size);
        }
        input.start += size;
    }
    return true;
}

bool wire_wait(int64_t timeout_us)
{
    struct pollfd source = {.fd = STDIN_FILENO, .events = POLLIN};
    struct timespec timeout = {.tv_sec = timeout_us / MICROSECONDS_PER_SECOND,
                               .tv_nsec = timeout_us % MICROSECONDS_PER_SECOND * 1000};
    return input.start < input.end || ppoll(&source, 1, &timeout, NULL) > 0;
}

json_t *wire_receive(void)
{
    buffer_t line = {0};
    json_t *message = NULL;
    while (!message && read_line(&line)) {
        message = json_loadb(buffer_text(&line), line.size, 0, NULL);
        if (!message) {
            wire_refuse(json_null(), WIRE_PARSE_ERROR, "the line is not JSON");
        }
    }
    buffer_free(&line);
    return message;
}

static void send_message(json_t *message)
{
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    json_dumpf(message, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    json_decref(message);
}

void wire_request(json_int_t id, const char *method, json_t *params)
{
    send_message(json_pack("{sI ss so}", "id", id, "method", method, "params", params));
}

void wire_notify(const char *method, json_t *params)
{
    send_message(json_pack("{ss so}", "method", method, "params", params));
}

void wire_reply(json_t *id, json_t *result)
{
    send_message(json_pack("{sO so}", "id", id, "result", result));
}

void wire_refuse(json_t *id, int code, const char *message)
{
    send_message(json_pack("{sO s{si ss}}", "id", id, "error", "code", code, "message", message));
}
