#include "services/error-projector/webhooks/backoff.h"

#include "common/base/text.h"

#include <stdlib.h>

enum {
    JITTER_DIVISOR = 10,
    LEAST_REST_S = 1,
    MOST_REST_S = 60
};

bool backoff_parse(const char *text, backoff_t *backoff)
{
    backoff->count = 0;
    for (char *end = NULL; backoff->count < BACKOFF_MAX_DELAYS; text = end + 1) {
        int64_t delay_s = strtoll(text, &end, 10);
        if (delay_s < 1 || delay_s > BACKOFF_MAX_DELAY_S || (*end && *end != ',')) {
            return false;
        }
        backoff->delays_s[backoff->count++] = delay_s;
        if (!*end) {
            return true;
        }
    }
    return false;
}

static int64_t within(int64_t value, int64_t least, int64_t most)
{
    if (value < least) {
        return least;
    }
    return value > most ? most : value;
}

/* The reply's own words are left out: they could hold anything. */
static const char *error_of(arena_t *arena, const http_reply_t *reply)
{
    if (reply->status == 0) {
        return reply->error;
    }
    bool redirects = reply->status >= 300 && reply->status < 400;
    return arena_printf(arena, "HTTP %ld%s", reply->status,
                        redirects ? "; redirects are not followed" : "");
}

verdict_t backoff_judge(arena_t *arena, const backoff_t *backoff, const http_reply_t *reply,
                        int64_t setbacks, uint64_t random)
{
    long status = reply->status;
    if (status >= 200 && status < 300) {
        return (verdict_t){.error = ""};
    }
    verdict_t verdict = {.error = error_of(arena, reply), .gone = status == 410};
    int64_t asked_s = 0;
    if (!text_to_integer(text_or(reply->retry_after, ""), &asked_s)) {
        asked_s = 0;
    }
    if (status == 429 || status == 502 || status == 504) {
        verdict.rest_ms = within(asked_s, LEAST_REST_S, MOST_REST_S) * 1000;
    }
    if (!verdict.gone && (size_t)setbacks < backoff->count) {
        int64_t delay_ms = within(asked_s, backoff->delays_s[setbacks], BACKOFF_MAX_DELAY_S) * 1000;
        verdict.retry_ms = delay_ms + (int64_t)(random % (uint64_t)(delay_ms / JITTER_DIVISOR + 1));
    }
    return verdict;
}
