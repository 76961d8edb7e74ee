/* When to restart a child that died, and when to give up on it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed for a child that has not run yet. */
typedef struct {
    int short_lives; /* in a row */
    int failed_starts;
    bool has_worked;
} restarts_t;

enum {
    RESTART_NEVER = -1
};

/* Records a death, and returns the delay in milliseconds, or RESTART_NEVER.
 * `by_request` means that someone stopped or killed it, which says nothing against the program. */
int64_t restarts_after_death(restarts_t *restarts, int64_t lived_ms, bool by_request);
