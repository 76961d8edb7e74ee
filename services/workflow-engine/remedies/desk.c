#include "services/workflow-engine/remedies/desk.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/remedies/retrier.h"
#include "services/workflow-engine/remedies/statements.h"

#include <stdlib.h>

enum {
    MAX_WAITING_COMMANDS = 64
};

struct desk {
    engine_t *engine;
    db_t *db;
    retrier_t *retrier;
};

/* It lives in its batch's arena. */
typedef struct {
    desk_t *desk;
    arena_t *arena;
    const char *peer;
    const Command *command;
    answer_plan_t plan;
} job_t;

static desk_command_fn *statements_of(const Command *command)
{
    switch (command->request_case) {
    case COMMAND__REQUEST_RETRY_INCIDENT:
        return add_incident_retry;
    case COMMAND__REQUEST_CANCEL_INCIDENT_RETRY:
        return add_retry_cancel;
    case COMMAND__REQUEST_TEST_WEBHOOK:
        return add_webhook_test;
    case COMMAND__REQUEST_RESEND_WEBHOOK:
        return add_webhook_resend;
    default:
        return NULL;
    }
}

static void refuse(const job_t *job, Problem *problem)
{
    engine_refuse(job->desk->engine, job->peer, job->command, problem);
}

static void succeed(const job_t *job)
{
    engine_t *engine = job->desk->engine;
    const void *result = db_row(job->plan.rows, 0, job->arena, job->plan.result_type);
    Reply reply = REPLY__INIT;
    reply.command_id = job->command->id;
    reply.result = proto_pack(job->arena, result);
    if (job->plan.result_type == &incident_retry__descriptor) {
        reply.existed = !text_equal(proto_text(result, "id"), job->command->id);
        retrier_wake(job->desk->retrier);
    } else {
        const WebhookResent *resent =
            job->plan.result_type == &webhook_resent__descriptor ? result : NULL;
        engine_announce_deliveries(engine, resent ? (size_t)resent->resent_count : 1);
    }
    bus_send(engine->commands, job->peer, &reply);
}

static void on_done(void *context, db_outcome_t outcome)
{
    const job_t *job = context;
    Problem *problem = engine_problem_of(job->arena, job->desk->db, outcome);
    if (problem) {
        refuse(job, problem);
    } else if (outcome == DB_OK && db_row_count(job->plan.rows) == 0) {
        refuse(job, job->plan.if_missing);
    } else if (outcome == DB_OK) {
        succeed(job);
    }
}

bool desk_take_command(desk_t *desk, const char *peer, const Command *command)
{
    desk_command_fn *add_statements = statements_of(command);
    if (!add_statements) {
        return false;
    }
    db_batch_t *batch = db_batch_new();
    arena_t *arena = db_batch_arena(batch);
    job_t *job = ARENA_NEW(arena, job_t);
    *job = (job_t){.desk = desk,
                   .arena = arena,
                   .peer = arena_text(arena, peer),
                   .command = proto_copy(arena, command)};
    Problem *problem = db_backlog(desk->db) < MAX_WAITING_COMMANDS
                           ? add_statements(batch, job->command, &job->plan)
                           : problem_new(arena, 429, "too_many_requests",
                                         "too many retries and re-sends are waiting");
    if (problem) {
        refuse(job, problem);
        db_batch_destroy(&batch);
    } else {
        db_submit(desk->db, &batch, on_done, job);
    }
    return true;
}

bool desk_take_reply(desk_t *desk, const char *peer, const Reply *reply)
{
    if (!text_equal(peer, RETRIER_PEER)) {
        return false;
    }
    retrier_take_reply(desk->retrier, reply);
    return true;
}

desk_t *desk_new(engine_t *engine)
{
    desk_t *desk = memory_new(sizeof *desk);
    desk->engine = engine;
    desk->db = db_new(engine->service->loop, engine->service->settings.database_url);
    desk->retrier = retrier_new(engine, desk->db);
    return desk;
}

void desk_destroy(desk_t **desk)
{
    if (*desk) {
        db_destroy(&(*desk)->db);
        retrier_destroy(&(*desk)->retrier);
        free(*desk);
        *desk = NULL;
    }
}
