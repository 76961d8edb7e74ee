/* Failures in our own words, from typed facts. Everything here is pure. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>

enum {
    FAILURE_MAX_MESSAGE_BYTES = 512,
    FAILURE_MAX_DETAILS_BYTES = 4096
};

/* What the engine knows about where a fault happened. Any text may be empty. */
typedef struct {
    const char *repository_name; /* of the row that the facts name */
    const char *profile_name;
    const char *launcher_id; /* of the task */
    const char *launcher_name;
    const char *session_id; /* of the session whose operation failed */
    bool review_can_end;    /* there is a terminal step, and every pull request is closed */
    bool stranded;          /* the checkout is on a launcher that is gone */
} failure_context_t;

/* Sets scope, category, cause, message, hint, details, resource, actions, row and, for session
 * scope, session. The caller sets the ids, stamp, sequence and time. */
Failure *failure_describe(arena_t *arena, const FailureFacts *facts,
                          const failure_context_t *context);

/* From one task's states, in order of `seq`: the latest state of each unresolved failure, ordered
 * by that state's `seq`. The result points to the given states, but for one whose scope is missing
 * or unknown: that is copied, and given its owner's. */
Failure **failure_active(arena_t *arena, Failure *const *states, size_t state_count,
                         size_t *active_count);

/* These take what failure_active returned, and give NULL if there is no such failure. */
Failure *failure_of_task(Failure *const *active, size_t count);
Failure *failure_of_session(Failure *const *active, size_t count, const char *session_id);
