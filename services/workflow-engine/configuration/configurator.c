#include "services/workflow-engine/configuration/configurator.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/db/migrations.h"
#include "common/service/alarm.h"
#include "common/service/quota.h"
#include "services/workflow-engine/configuration/change_store.h"
#include "services/workflow-engine/store/receipt_store.h"
#include "services/workflow-engine/store/restore_store.h"

#include <stdlib.h>
#include <sys/queue.h>

enum {
    MAX_QUEUED_COMMANDS = 1024, /* by their weight */
    RETRY_DELAY_MS = 200,
    REFUSED_START_DELAY_MS = 5000,
    /* By then its caller has given up, and would not expect it to take effect. */
    MAX_WAIT_MS = 30000,
};

typedef struct job {
    STAILQ_ENTRY(job) link;
    arena_t *arena;   /* holds the job itself */
    const char *peer; /* NULL for the creation of the default workspace */
    Command *command;
    size_t weight;
    int64_t deadline_ms;
    bool may_have_committed;
} job_t;

/* One try at the first job. */
typedef struct {
    arena_t *arena;
    const db_query_t *ledger;
    const db_query_t *restore;
    basis_reader_t *reader;
    db_query_t **uses; /* one for each removal */
    int64_t revision;
    const catalog_change_t *change;
    const db_query_t *receipt;
    bool has_receipt;
    Problem *refusal;
} attempt_t;

struct configurator {
    configurator_handlers_t handlers;
    db_t *db;
    alarm_t *next_step;
    const char *restore_label;
    bool migrated;
    /* The first is always under way: a batch is out for it, or the alarm is set. */
    STAILQ_HEAD(, job) jobs;
    size_t job_count;
    quota_t *quota;
    attempt_t attempt;
};

static void send_reply(configurator_t *configurator, const char *peer, const Command *command,
                       Problem *problem, ProtobufCBinaryData result)
{
    Reply reply = REPLY__INIT;
    reply.command_id = command->id;
    reply.problem = problem;
    reply.result = result;
    configurator->handlers.on_reply(configurator->handlers.context, peer, &reply);
}

/* False if there is no room. */
static bool enqueue(configurator_t *configurator, const char *peer, const Command *command)
{
    size_t weight = quota_weight(command__get_packed_size(command));
    if (!quota_take(configurator->quota, command->share, weight)) {
        return false;
    }
    arena_t *arena = arena_new();
    job_t *job = ARENA_NEW(arena, job_t);
    job->arena = arena;
    job->peer = peer ? arena_text(arena, peer) : NULL;
    job->command = proto_copy(arena, command);
    job->weight = weight;
    job->deadline_ms = clock_monotonic_ms() + MAX_WAIT_MS;
    STAILQ_INSERT_TAIL(&configurator->jobs, job, link);
    if (configurator->job_count++ == 0) {
        alarm_soon(configurator->next_step);
    }
    return true;
}

static void drop_first_job(configurator_t *configurator)
{
    job_t *job = STAILQ_FIRST(&configurator->jobs);
    STAILQ_REMOVE_HEAD(&configurator->jobs, link);
    configurator->job_count--;
    quota_give_back(configurator->quota, job->command->share, job->weight);
    arena_t *arena = job->arena;
    arena_destroy(&arena);
}

/* Without a problem, the answer is the result of the attempt's change. */
static void finish(configurator_t *configurator, Problem *problem)
{
    const job_t *job = STAILQ_FIRST(&configurator->jobs);
    const attempt_t *attempt = &configurator->attempt;
    if (job->peer) {
        /* A repeat counts too: the engine that committed it may have died without telling. */
        if (job->may_have_committed || job->command->repeated) {
            configurator->handlers.on_changed(configurator->handlers.context);
        }
        ProtobufCBinaryData result = {0};
        if (!problem) {
            result = proto_pack(attempt->arena, attempt->change->result);
        }
        send_reply(configurator, job->peer, job->command, problem, result);
    } else {
        /* Its only possible problem is that the workspace exists already. */
        configurator->handlers.on_ready(configurator->handlers.context);
    }
    drop_first_job(configurator);
    arena_reset(attempt->arena);
    if (configurator->job_count) {
        alarm_soon(configurator->next_step);
    }
}

/* Whether the batch failed. If so, the job has been answered or will be tried again. */
static bool failed(configurator_t *configurator, db_outcome_t outcome)
{
    if (outcome == DB_CONFLICT) {
        alarm_soon(configurator->next_step);
    } else if (outcome == DB_UNAVAILABLE) {
        alarm_after(configurator->next_step, RETRY_DELAY_MS);
    } else if (outcome == DB_REFUSED && !STAILQ_FIRST(&configurator->jobs)->peer) {
        log_error("could not set up the database; trying again");
        alarm_after(configurator->next_step, REFUSED_START_DELAY_MS);
    } else if (outcome == DB_REFUSED) {
        finish(configurator, problem_database_refused(configurator->attempt.arena));
    }
    return outcome != DB_OK;
}

static void on_written(void *context, db_outcome_t outcome)
{
    configurator_t *configurator = context;
    job_t *job = STAILQ_FIRST(&configurator->jobs);
    if (db_is_full(configurator->db) && job->peer && !job->may_have_committed) {
        finish(configurator, problem_database_full(configurator->attempt.arena));
        return;
    }
    if (outcome == DB_OK || outcome == DB_UNAVAILABLE) {
        job->may_have_committed = true;
        job->command->repeated = true;
    }
    if (!failed(configurator, outcome)) {
        finish(configurator, NULL);
    }
}

static void add_receipt(const configurator_t *configurator, db_batch_t *batch, Problem *refusal)
{
    Receipt *receipt = PROTO_NEW(db_batch_arena(batch), receipt);
    receipt->id = STAILQ_FIRST(&configurator->jobs)->command->id;
    receipt->refusal = refusal;
    receipt_store_add(batch, &receipt, 1);
}

static void on_answer_safe(void *context, db_outcome_t outcome)
{
    configurator_t *configurator = context;
    if (!failed(configurator, outcome)) {
        finish(configurator, configurator->attempt.refusal);
    }
}

/* Even an answer that changes nothing must hold against a late copy, and through a failover. */
static void answer_unchanged(configurator_t *configurator, Problem *refusal)
{
    if (!STAILQ_FIRST(&configurator->jobs)->peer) {
        finish(configurator, refusal);
        return;
    }
    db_batch_t *batch = db_batch_new();
    if (configurator->attempt.has_receipt) {
        db_add(batch, &DB_AWAIT_STANDBY);
    } else {
        add_receipt(configurator, batch, refusal);
    }
    configurator->attempt.refusal = refusal;
    db_submit(configurator->db, &batch, on_answer_safe, configurator);
}

static void write_change(configurator_t *configurator)
{
    db_batch_t *batch = db_batch_new();
    add_receipt(configurator, batch, NULL);
    change_store_write(batch, configurator->attempt.change, configurator->attempt.revision);
    db_submit(configurator->db, &batch, on_written, configurator);
}

static void on_use_known(void *context, db_outcome_t outcome)
{
    configurator_t *configurator = context;
    if (failed(configurator, outcome)) {
        return;
    }
    const attempt_t *attempt = &configurator->attempt;
    for (size_t i = 0; i < attempt->change->removal_count; i++) {
        if (db_row_count(attempt->uses[i])) {
            answer_unchanged(configurator, attempt->change->removals[i].if_in_use);
            return;
        }
    }
    write_change(configurator);
}

static void find_uses(configurator_t *configurator)
{
    attempt_t *attempt = &configurator->attempt;
    db_batch_t *batch = db_batch_new();
    attempt->uses = ARENA_ARRAY(attempt->arena, db_query_t *, attempt->change->removal_count);
    for (size_t i = 0; i < attempt->change->removal_count; i++) {
        attempt->uses[i] = change_store_find_use(batch, attempt->change->removals[i].object);
    }
    db_submit(configurator->db, &batch, on_use_known, configurator);
}

static void on_basis_read(void *context, db_outcome_t outcome)
{
    configurator_t *configurator = context;
    if (failed(configurator, outcome)) {
        return;
    }
    attempt_t *attempt = &configurator->attempt;
    change_basis_t *basis = basis_reader_basis(attempt->reader, attempt->arena);
    basis->now_us = clock_now_us();
    basis->seed = (uint64_t)id_random_number();
    attempt->revision = basis->catalog->deployment->catalog_revision;
    const Command *command = STAILQ_FIRST(&configurator->jobs)->command;
    attempt->change = catalog_decide(attempt->arena, basis, command);
    const Receipt *receipt = receipt_among(attempt->receipt, attempt->arena, command->id);
    attempt->has_receipt = receipt != NULL;

    if (receipt && receipt->refusal) {
        answer_unchanged(configurator, receipt->refusal);
    } else if (receipt || attempt->change->write_count == 0) {
        answer_unchanged(configurator, attempt->change->problem);
    } else if (attempt->change->removal_count) {
        find_uses(configurator);
    } else {
        write_change(configurator);
    }
}

static void on_migrated(void *context, db_outcome_t outcome)
{
    configurator_t *configurator = context;
    if (!failed(configurator, outcome)) {
        configurator->migrated = true;
        restore_store_log(configurator->attempt.restore);
        alarm_soon(configurator->next_step);
    }
}

static void on_ledger_read(void *context, db_outcome_t outcome)
{
    configurator_t *configurator = context;
    if (failed(configurator, outcome)) {
        return;
    }
    attempt_t *attempt = &configurator->attempt;
    migrations_insist_usable(attempt->ledger);
    db_batch_t *batch = db_batch_new();
    migrations_add_missing(batch, attempt->ledger);
    attempt->restore = restore_store_notice(batch, configurator->restore_label);
    db_add(batch, &DB_COMMIT);
    db_submit(configurator->db, &batch, on_migrated, configurator);
}

static void start_attempt(void *context)
{
    configurator_t *configurator = context;
    const job_t *job = STAILQ_FIRST(&configurator->jobs);
    attempt_t *attempt = &configurator->attempt;
    arena_reset(attempt->arena);
    /* A job that may have committed goes on until the database tells whether it did. */
    if (job->peer && !job->may_have_committed && clock_monotonic_ms() > job->deadline_ms) {
        finish(configurator, problem_new(attempt->arena, 503, "unavailable",
                                         "could not reach the database in time"));
        return;
    }
    db_batch_t *batch = db_batch_new();
    if (configurator->migrated) {
        attempt->reader = basis_reader_add(batch, job->command);
        attempt->receipt = receipt_store_find(batch, &job->command->id, 1);
        db_submit(configurator->db, &batch, on_basis_read, configurator);
    } else {
        attempt->ledger = migrations_begin(batch);
        db_submit(configurator->db, &batch, on_ledger_read, configurator);
    }
}

/* An ordinary creation, so that of many replicas one wins and the others find the name taken. */
static void enqueue_default_workspace(configurator_t *configurator)
{
    Actor actor = ACTOR__INIT;
    actor.role = TOKEN__ROLE__OPERATOR;
    WorkspaceRequest request = WORKSPACE_REQUEST__INIT;
    request.name = DEFAULT_WORKSPACE_NAME;
    Command command = COMMAND__INIT;
    command.id = id_new(configurator->attempt.arena);
    command.actor = &actor;
    command.request_case = COMMAND__REQUEST_CREATE_WORKSPACE;
    command.create_workspace = &request;
    enqueue(configurator, NULL, &command);
}

configurator_t *configurator_new(const service_t *service, configurator_handlers_t handlers)
{
    configurator_t *configurator = memory_new(sizeof *configurator);
    configurator->handlers = handlers;
    configurator->restore_label = service->settings.restored;
    configurator->db = db_new(service->loop, service->settings.database_url);
    configurator->next_step = alarm_new(service->loop, start_attempt, configurator);
    configurator->attempt.arena = arena_new();
    configurator->quota = quota_new(MAX_QUEUED_COMMANDS);
    STAILQ_INIT(&configurator->jobs);
    enqueue_default_workspace(configurator);
    return configurator;
}

void configurator_destroy(configurator_t **configurator)
{
    configurator_t *self = *configurator;
    if (!self) {
        return;
    }
    db_destroy(&self->db);
    alarm_destroy(&self->next_step);
    while (self->job_count) {
        drop_first_job(self);
    }
    quota_destroy(&self->quota);
    arena_destroy(&self->attempt.arena);
    free(self);
    *configurator = NULL;
}

void configurator_submit(configurator_t *configurator, const char *peer, const Command *command)
{
    if (!enqueue(configurator, peer, command)) {
        arena_t *arena = arena_new();
        send_reply(configurator, peer, command,
                   quota_problem(arena, "changes to the configuration waiting"),
                   (ProtobufCBinaryData){0});
        arena_destroy(&arena);
    }
}
