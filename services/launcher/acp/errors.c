#include "services/launcher/acp/errors.h"

#include "services/launcher/acp/wire.h"

#include <string.h>

enum {
    ACP_AUTHENTICATION_REQUIRED = -32000
};

/* The first match wins. Quota comes before rate, because providers give both as HTTP 429. */
static const struct {
    FailureFacts__Cause cause;
    int64_t http_status;
    const char *phrases[12];
} SIGNS[] = {
    {FAILURE_FACTS__CAUSE__QUOTA_EXHAUSTED,
     402,
     {"quota", "credit balance", "usage limit", "usage_limit", "usageLimit", "billing_error",
      "hit your limit"}},
    {FAILURE_FACTS__CAUSE__RATE_LIMITED,
     429,
     {"rate limit", "rate_limit", "too many requests", "overloaded", "API Error: 429"}},
    {FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED,
     401,
     {"authentication required", "authentication_error", "invalid api key", "invalid x-api-key",
      "unauthorized", "not logged in", "API Error: 401", "incorrect api key", "api key not valid",
      "api key is missing"}},
    {FAILURE_FACTS__CAUSE__PERMISSION_DENIED,
     403,
     {"permission_error", "API Error: 403", "status 403"}},
    {FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE,
     503,
     {"ECONNREFUSED", "ECONNRESET", "ENOTFOUND ", "EAI_AGAIN", "connection error", "fetch failed",
      "unable to connect", "cannot connect to api", "error sending request", "stream disconnected",
      "service unavailable"}},
};

static FailureFacts__Cause cause_of(int64_t code, const char *text)
{
    if (code == ACP_AUTHENTICATION_REQUIRED) {
        return FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED;
    }
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (code == SIGNS[i].http_status) {
            return SIGNS[i].cause;
        }
        for (const char *const *phrase = SIGNS[i].phrases; *phrase; phrase++) {
            if (strcasestr(text, *phrase)) {
                return SIGNS[i].cause;
            }
        }
    }
    return FAILURE_FACTS__CAUSE__AGENT_ERROR;
}

FailureFacts__Cause error_cause_of_words(const char *words)
{
    return cause_of(0, words);
}

FailureFacts__Cause error_cause(const json_t *error)
{
    arena_t *arena = arena_new();
    FailureFacts__Cause cause = cause_of(wire_integer(error, "code"), wire_show(arena, error));
    arena_destroy(&arena);
    return cause;
}
