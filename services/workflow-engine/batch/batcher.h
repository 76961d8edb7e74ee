/* Runs one batch at a time. Each takes whatever arrived since the one before.
 */
#pragma once

#include "proto/records.pb-c.h"
#include "services/workflow-engine/engine.h"
#include "services/workflow-engine/rules/decide.h"

typedef struct batcher batcher_t;

batcher_t *batcher_new(engine_t *engine);
void batcher_destroy(batcher_t **batcher);

/* When the inbox is full a command is refused, and any other input is left to come again. */
void batcher_add_command(batcher_t *batcher, const char *peer, const Command *command);
void batcher_add_report(batcher_t *batcher, const char *peer, const Report *report);
void batcher_add_pull_requests(batcher_t *batcher, const PullRequestLookup *answered);
void batcher_add_wake(batcher_t *batcher, const char *task_id);
/* Each row has a task's id, and for an admission its step's. */
void batcher_add_chores(batcher_t *batcher, input_kind_t kind, const db_query_t *rows);
/* Gives free slots to the tasks in line, and asks full launchers to end idle agents for them. */
void batcher_serve_line(batcher_t *batcher);

void batcher_forget_catalog(batcher_t *batcher);
