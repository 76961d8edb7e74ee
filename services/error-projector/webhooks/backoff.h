/* What follows an attempt at a delivery. Everything here is pure. */
#pragma once

#include "common/http-client/transport.h"

#include <stdint.h>

enum {
    BACKOFF_MAX_DELAYS = 32,
    BACKOFF_MAX_DELAY_S = 24 * 60 * 60
};

typedef struct {
    int64_t delays_s[BACKOFF_MAX_DELAYS];
    size_t count;
} backoff_t;

/* Seconds, with commas between them. */
MUST_CHECK bool backoff_parse(const char *text, backoff_t *backoff);

typedef struct {
    const char *error; /* empty if it was delivered */
    int64_t retry_ms;  /* 0 if no attempt follows */
    bool gone;         /* the endpoint asks to be disabled */
    int64_t rest_ms;   /* it asks for fewer requests: the connection's place stays taken so long */
} verdict_t;

/* `setbacks` counts the failed attempts before this one. `random` spreads the retries. */
verdict_t backoff_judge(arena_t *arena, const backoff_t *backoff, const http_reply_t *reply,
                        int64_t setbacks, uint64_t random);
