/* A call's way through the database: batches in turn on one connection, with a step after each. */
#pragma once

#include "services/gateway/calls/call.h"
#include "services/gateway/reads/pool.h"

typedef struct read read_t;
typedef void read_step_fn(read_t *read);

/* It lives in the call's arena. */
struct read {
    call_t *call;
    const char *workspace_id; /* set by read_in_workspace */
    /* For the steps' use. Queries last only until the step that follows their batch returns. */
    db_query_t *rows;
    struct task_fetch *tasks;
    void *state;

    read_step_fn *first; /* if set, the read begins once more when a migration has undone it */
    db_t *db;
    db_batch_t *batch;
    read_step_fn *next;
};

read_t *read_new(call_t *call);
/* The batch that read_submit will send. */
db_batch_t *read_batch(read_t *read);
db_query_t *read_add(read_t *read, const db_statement_t *statement);
/* Runs the batch and then `next`, or fails the call. */
void read_submit(read_t *read, read_step_fn *next);

/* Resolves the request's `workspace_id`, or its default, and then runs `next`. It fails the call if
 * there is no such workspace in the caller's reach. */
void read_in_workspace(read_t *read, read_step_fn *next);
