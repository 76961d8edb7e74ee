/* A trace: JSON Lines that say what a storm's tasks did, and nothing of what they were about. */
#pragma once

#include "common/base/problem.h"
#include "proto/trace.pb-c.h"

#include <stdbool.h>
#include <stdio.h>

enum {
    TRACE_VERSION = 1,
    MAX_TRACE_BYTES = 512 << 20,
    MAX_TRACE_LINE_BYTES = 1 << 20,
    MAX_TRACE_TASKS = 1000000,
    MAX_TRACE_WORKFLOWS = 256,
    MAX_TRACE_REPOSITORIES = 256,
    MAX_TRACE_STEPS = 64,
    MAX_TRACE_ACTIONS = 1000,
    MAX_TRACE_REPEATS = 16,
    MAX_TRACE_WIP_LIMIT = 1000000,
    MAX_TRACE_PROMPT_BYTES = 512 << 10,
    MAX_TRACE_OUTPUT_BYTES = 64 << 20,
    MAX_TRACE_TURN_MS = 24 * 3600 * 1000
};
#define MAX_TRACE_AT_MS (INT64_C(366) * 24 * 3600 * 1000)

typedef struct plan plan_t;

typedef struct {
    const char *source;
    const char *digest; /* of its content, whatever its layout */
    TraceWorkflow **workflows;
    size_t workflow_count;
    TraceRepository **repositories;
    size_t repository_count;
    plan_t **plans; /* one for each task, in order of arrival */
    size_t plan_count;
} trace_t;

/* Reads and checks the whole of it. "-" is standard input. A problem names the line. */
MUST_CHECK Problem *trace_read(arena_t *arena, const char *path, trace_t *trace);

/* Each checks one line against those before it, and fills in its defaults. */
MUST_CHECK Problem *trace_check_workflow(arena_t *arena, const trace_t *trace,
                                         const TraceWorkflow *workflow);
MUST_CHECK Problem *trace_check_repository(arena_t *arena, const trace_t *trace,
                                           const TraceRepository *repository);
MUST_CHECK Problem *trace_check_task(arena_t *arena, const trace_t *trace, TraceTask *task);
