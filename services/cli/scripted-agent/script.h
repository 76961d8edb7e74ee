/* What a storm's driver tells its agents, and what they tell it.
 *
 * Each prompt begins `storm TASK PROMPT TURN,TURN,...`, where PROMPT is 0 for the description and
 * counts messages from 1, and a TURN is MILLISECONDS/BYTES/END. The nth prompt that reaches a
 * task's folder is played as the nth turn. Each step sets the session's mode to its own number. */
#pragma once

#include "common/base/buffer.h"
#include "proto/trace.pb-c.h"

#include <stdbool.h>

enum {
    /* Slipway's own request to go on with a turn that was cut short. */
    PROMPT_CONTINUATION = -1,
    MAX_SCRIPT_TURNS = 1000,
    MAX_OBSERVED_NAME_BYTES = 120
};

typedef struct {
    int64_t task_number; /* 0 if no prompt has named it */
    int64_t prompt_number;
    TraceTurn turn;
} cue_t;

void script_begin(buffer_t *prompt, int64_t task_number, int prompt_number);
void script_add_turn(buffer_t *prompt, int64_t duration_ms, const TraceTurn *turn);
/* A task of several turns outlasts its processes, so its place is kept in `place_path`. */
cue_t script_take_cue(arena_t *arena, const char *prompt, const char *place_path);

/* One line of a launcher's journal. Times are on that launcher's monotonic clock. */
typedef struct {
    int64_t time_us;
    int64_t task_number;
    int64_t process_id;
    TraceTurn__End end; /* absent when a turn begins; the rest is given only then */
    int64_t spawned_us; /* 0 unless it is the process's first turn */
    int64_t prompt_number;
    int64_t step_number;
    const char *origin; /* what the checkout's mark says, or "-" */
    const char *branch; /* that is checked out, or "-" */
} observation_t;

void observation_write(buffer_t *line, const observation_t *observation);
/* The observation points into the line, which is changed. */
MUST_CHECK bool observation_read(char *line, observation_t *observation);
