#include "services/cli/storm/far_clock.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    /* Two clocks are taken to drift apart by at most 200 parts in a million. */
    MICROSECONDS_PER_DRIFT = 5000
};

static int64_t drift_us(int64_t elapsed_us)
{
    return llabs(elapsed_us) / MICROSECONDS_PER_DRIFT + 1;
}

void far_clock_take(far_clock_t *clock, int64_t asked_us, int64_t its_time_us, int64_t answered_us)
{
    int64_t least_us = asked_us - its_time_us;
    int64_t most_us = answered_us - its_time_us;
    int64_t drifted_us = drift_us(answered_us - clock->read_us);
    int64_t both_least_us = MAX(least_us, clock->least_offset_us - drifted_us);
    int64_t both_most_us = MIN(most_us, clock->most_offset_us + drifted_us);
    /* If the readings contradict each other, a machine has slept or restarted. */
    if (clock->read_us && both_least_us <= both_most_us) {
        least_us = both_least_us;
        most_us = both_most_us;
    }
    *clock = (far_clock_t){least_us, most_us, answered_us};
}

int64_t far_clock_to_ours(const far_clock_t *clock, int64_t its_time_us)
{
    return its_time_us + (clock->least_offset_us + clock->most_offset_us) / 2;
}

int64_t far_clock_error_us(const far_clock_t *clock, int64_t its_time_us)
{
    return (clock->most_offset_us - clock->least_offset_us + 1) / 2 +
           drift_us(clock->read_us - far_clock_to_ours(clock, its_time_us));
}
