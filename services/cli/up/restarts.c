#include "services/cli/up/restarts.h"

enum {
    SHORT_LIFE_MS = 3000,
    IMMEDIATE_RESTARTS = 3,
    FIRST_DELAY_MS = 100,
    MAX_DELAY_MS = 5000,
    /* Three seconds of attempts, which outlasts what a killed predecessor still holds. */
    MAX_FAILED_STARTS = 9,
};

int64_t restarts_after_death(restarts_t *restarts, int64_t lived_ms, bool by_request)
{
    if (lived_ms >= SHORT_LIFE_MS) {
        *restarts = (restarts_t){.has_worked = true};
        return 0;
    }
    if (!by_request && !restarts->has_worked && ++restarts->failed_starts >= MAX_FAILED_STARTS) {
        return RESTART_NEVER;
    }
    if (++restarts->short_lives <= IMMEDIATE_RESTARTS) {
        return 0;
    }
    int64_t delay_ms = FIRST_DELAY_MS;
    for (int i = IMMEDIATE_RESTARTS + 1; i < restarts->short_lives && delay_ms < MAX_DELAY_MS;
         i++) {
        delay_ms *= 2;
    }
    return delay_ms < MAX_DELAY_MS ? delay_ms : MAX_DELAY_MS;
}
