/* When GitHub may be asked again. It bans clients that go on asking while they are limited. */
#pragma once

#include "common/http-client/transport.h"

#include <stdint.h>

/* A zeroed one allows requests. */
typedef struct {
    int64_t resume_ms; /* on the monotonic clock */
    int64_t back_off_s;
} rate_limit_t;

/* Takes note of a reply from the API. True if it was refused because of a limit. */
bool rate_limit_observe(rate_limit_t *limit, const http_reply_t *reply, int64_t monotonic_ms,
                        int64_t unix_time_s);
