/* Starts children in order, restarts those that die, and stops them in the reverse order. */
#pragma once

#include "services/cli/up/spawn.h"

/* Each tier needs those before it. */
typedef enum {
    TIER_DATABASE,
    TIER_CONTROL,
    TIER_LAUNCHERS,
    TIER_WELCOME
} tier_t;

typedef struct {
    const char *name;
    tier_t tier;
    spawn_t spawn;
    int stop_signal;
    /* Without a log the child shares our output, and runs only once. */
    const char *log_path;
    /* Picks the lines of its log that the person at the terminal should see. */
    bool (*is_alarming)(const char *line);
    /* Optional. The children added after this one wait until its log has this text. */
    const char *ready_text;
} child_spec_t;

typedef struct supervisor supervisor_t;

/* From here on, SIGINT, SIGTERM and SIGHUP are noted for supervisor_run. It lives in the arena. */
supervisor_t *supervisor_new(arena_t *arena);
void supervisor_destroy(supervisor_t **supervisor);

/* In the order of their tiers. */
void supervisor_add(supervisor_t *supervisor, child_spec_t spec);
/* Returns once every child has ended: after a signal, or with a problem if one cannot start. */
MUST_CHECK Problem *supervisor_run(supervisor_t *supervisor);
