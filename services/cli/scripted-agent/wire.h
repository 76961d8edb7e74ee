/* JSON-RPC on standard input and output, one message a line. Senders consume their JSON, but for
 * `id`. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WIRE_PARSE_ERROR = -32700,
    WIRE_UNKNOWN_METHOD = -32601,
    WIRE_INVALID_PARAMS = -32602,
    WIRE_INTERNAL_ERROR = -32603
};

/* The next message, or NULL at the end of the input. Lines that are no message are refused. */
json_t *wire_receive(void);
/* False if the time passes with no input. */
bool wire_wait(int64_t timeout_us);

void wire_request(json_int_t id, const char *method, json_t *params);
void wire_notify(const char *method, json_t *params);
void wire_reply(json_t *id, json_t *result);
void wire_refuse(json_t *id, int code, const char *message);
