/* One attempt to decide and commit some inputs together. It goes through these stages:
 *
 *   plan     find each input's task, in the cache if it is there
 *   read     only if something is missing: a first round trip, which opens the transaction
 *   decide   run the rules, one input after another
 *   write    everything that changed, with a check of everything that was assumed
 *   publish  after the commit: orders, replies and hints */
#pragma once

#include "common/db/task_reader.h"
#include "common/service/table.h"
#include "services/workflow-engine/batch/inbox.h"
#include "services/workflow-engine/batch/task_cache.h"
#include "services/workflow-engine/engine.h"
#include "services/workflow-engine/store/task_finder.h"

typedef struct item item_t;

/* A task in the batch. */
typedef struct {
    const char *task_id;
    bool must_read;
    const TaskAggregate *stored; /* NULL if there is none */
    TaskAggregate *current;
    bool changed;
    bool purge;
    bool left_line; /* this engine's line no longer has it */
    bool frees_slot;
    const item_t *last_report;
} subject_t;

/* An input in the batch. */
struct item {
    letter_t *letter;
    subject_t *subject;
    input_t input;
    const char *workspace_id; /* of a creation that has an external id */
    bool has_receipt;
    const outcome_t *outcome; /* NULL if the input must wait for the next batch */
};

/* Keys to look up, and the item that each belongs to. */
typedef struct {
    key_list_t keys;
    item_t **items;
    const db_query_t *query;
} lookup_t;

typedef struct {
    engine_t *engine;
    arena_t *arena;
    const Catalog *catalog;
    /* After a conflict: trust nothing in memory, and lock before reading. */
    bool careful;
    /* Engines have lately raced for slots or for waiting tasks, so a batch that may take a slot
     * locks first. It still trusts its copies of tasks that have agents. */
    bool guarded;
    bool serves_line;

    item_t **items;
    size_t item_count;
    subject_t **subjects;
    size_t subject_count;
    zhashx_t *subjects_by_id;

    int64_t written_us; /* when its writes were sent */
    bool in_transaction;
    const char **limited_workflow_ids;
    size_t limited_workflow_count;
    lookup_t external_ids;
    lookup_t requests;
    const char **repeat_ids; /* of the commands that may have a receipt */
    size_t repeat_count;
    const db_query_t *receipts;
    const task_reader_t *task_reader;
    const db_query_t *step_loads;
    const db_query_t *launchers;
    const db_query_t *workspace_loads;
    const db_query_t *admissible;

    /* The moment's launchers and steps count what the batch has decided so far. */
    moment_t moment;
    int32_t *slots_taken;    /* for each of the moment's launchers */
    StepLoad **step_changes; /* differences in `admitted_tasks` */
    size_t step_change_count;
    WorkspaceLoad **workspace_changes; /* differences in `live_agents` */
    size_t workspace_change_count;
    zhashx_t *decided_requests;
} batch_t;

/* In plan.c. The batch owns its letters. */
batch_t *batch_new(engine_t *engine, const Catalog *catalog, bool careful, bool guarded);
void batch_destroy(batch_t **batch);
void batch_add(batch_t *batch, letter_t *letter, const task_cache_t *cache);
/* The statements that read what is missing, or NULL if nothing is. */
db_batch_t *batch_read(batch_t *batch);
void batch_take_readings(batch_t *batch);

/* In allotment.c. Adds the tasks whose turn it is, last, so that they take the slots that the
 * batch's reports free. */
void batch_add_tasks_in_line(batch_t *batch, const task_cache_t *cache);
/* Moves the inputs of those tasks, and of the tasks that free slots, ahead of the others, which may
 * then have the slots that are left. Each task's inputs keep their order. Returns how many lead. */
size_t batch_put_line_first(batch_t *batch);

/* In deciding.c */
void batch_decide(batch_t *batch);

/* In commit.c */
db_batch_t *batch_write(batch_t *batch);

/* In publish.c */
void batch_publish(const batch_t *batch, task_cache_t *cache);

/* In metering.c */
void batch_declare_metrics(void);
void batch_measure(const batch_t *batch);
