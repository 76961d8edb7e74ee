#include "services/cli/scripted-agent/wire.h"

#include "common/base/buffer.h"

#include <stdbool.h>
#include <stdio.h>

enum {
    MAX_LINE_BYTES = 16 << 20
};

/* What is past the limit is dropped, so such a line fails to parse. False at the end. */
static bool read_line(buffer_t *line)
{
    buffer_truncate(line, 0);
    int byte = 0;
    while ((byte = getchar()) != EOF && byte != '\n') {
        if (line->size < MAX_LINE_BYTES) {
            *buffer_extend(line, 1) = (char)byte;
        }
    }
    return byte != EOF;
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
