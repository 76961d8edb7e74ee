/* Thresholds and a baseline, which join the findings in deciding a replay's verdict. */
#pragma once

#include "proto/trace.pb-c.h"
#include "services/cli/storm/flags.h"

/* A threshold that was not given is negative. */
typedef struct {
    double max_p50_ms;
    double max_p99_ms;
    double min_rate;
    int max_failed;
    double tolerance; /* as a fraction */
    const StormReport *baseline;
} thresholds_t;

thresholds_t thresholds_from_flags(flags_t *flags);
/* Refuses a report that is not comparable with `coming`, which has the replay's settings. */
MUST_CHECK Problem *thresholds_read_baseline(arena_t *arena, const char *path,
                                             const StormReport *coming, thresholds_t *thresholds);
/* Adds the checks and the notes, and settles the verdict. */
void thresholds_apply(arena_t *arena, const thresholds_t *thresholds, StormReport *report);
