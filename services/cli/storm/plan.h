/* What must happen to one task of a trace: the requests to send, and the prompts that its agents
 * must then get, each in its step. This is the verdict's own model of the workflow rules, and
 * shares no code with the engine. */
#pragma once

#include "services/cli/scripted-agent/script.h"
#include "services/cli/storm/trace.h"

typedef enum {
    REQUEST_CREATE,
    REQUEST_START,
    REQUEST_MESSAGE,
    REQUEST_MOVE,
    REQUEST_RECOVER,
    REQUEST_CANCEL,
    REQUEST_ARCHIVE
} request_kind_t;

typedef struct {
    int prompt_number;
    int step_number;
    const TraceTurn *script;
} planned_turn_t;

/* How a task stands once a request has had all its effects. */
typedef enum {
    REST_IDLE,       /* it has had no turn since it entered its step, and may be in line for it */
    REST_AFTER_TURN, /* its latest turn was in this step */
    REST_AWAITS_CANCEL,
    REST_TURN_FAILED,
    REST_BASE_MISSING
} rest_t;

typedef struct {
    request_kind_t kind;
    int64_t at_ms; /* it also waits until the one before has had its effects */
    int repeats;
    int prompt_bytes;
    int number; /* of a message, or of the step to move to */

    size_t turns_after;
    int step_after;
    rest_t rest;
} planned_request_t;

struct plan {
    const TraceTask *task;
    int32_t line_number;
    planned_request_t *requests;
    size_t request_count;
    planned_turn_t *turns;
    size_t turn_count;
};

/* Of a task that is checked. NULL if it would take more than MAX_SCRIPT_TURNS. */
plan_t *plan_make(arena_t *arena, const TraceWorkflow *workflow, const TraceTask *task);
bool rest_is_failure(rest_t rest);
/* Where a task that names no step is placed. */
int plan_inferred_step(const TraceWorkflow *workflow, bool starts_now);
