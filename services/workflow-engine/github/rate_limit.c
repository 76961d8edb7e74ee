#include "services/workflow-engine/github/rate_limit.h"

#include "common/base/text.h"

#include <string.h>

enum {
    FIRST_BACK_OFF_S = 60,
    /* GitHub's longest window. A wrong clock or header must not silence us for longer. */
    LONGEST_PAUSE_S = 3600,
};

static int64_t bounded(int64_t pause_s)
{
    if (pause_s < 1) {
        return 1;
    }
    return pause_s > LONGEST_PAUSE_S ? LONGEST_PAUSE_S : pause_s;
}

bool rate_limit_observe(rate_limit_t *limit, const http_reply_t *reply, int64_t monotonic_ms,
                        int64_t unix_time_s)
{
    bool refused = reply->status == 403 || reply->status == 429;
    int64_t given_s = 0;
    int64_t pause_s = 0;
    if (refused && text_to_integer(reply->retry_after, &given_s)) {
        pause_s = bounded(given_s);
    } else if (text_equal(reply->limit_remaining, "0") &&
               text_to_integer(reply->limit_reset, &given_s) && given_s >= 0) {
        pause_s = bounded(given_s - unix_time_s);
    } else if (reply->status == 429 || (refused && strcasestr(reply->body, "rate limit"))) {
        /* Requests that were in flight together are refused together, and count once. */
        if (monotonic_ms >= limit->resume_ms || !limit->back_off_s) {
            limit->back_off_s =
                limit->back_off_s ? bounded(2 * limit->back_off_s) : FIRST_BACK_OFF_S;
        }
        pause_s = limit->back_off_s;
    } else if (!refused && monotonic_ms >= limit->resume_ms) {
        limit->back_off_s = 0;
    }
    if (pause_s && monotonic_ms + pause_s * 1000 > limit->resume_ms) {
        limit->resume_ms = monotonic_ms + pause_s * 1000;
    }
    return refused && pause_s;
}
