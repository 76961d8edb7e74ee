/* JSON-RPC for the agents in C. It reads JSON in place, so that they need no library. */
#pragma once

#include <stdbool.h>

/* The raw text of one JSON value; `start` is NULL when the value is absent. */
typedef struct {
    const char *start;
    int length;
} span_t;

/* Some encoders write "/" as "\/"; both spellings match. */
bool is_string(span_t value, const char *text);
/* A direct member of an object: nested keys of the same name do not match. */
span_t member(const char *object, const char *name);
/* `outcome` is the reply's "result" or "error" member. */
void answer(span_t id, const char *outcome);
