#include "services/gateway/calls/dispatcher.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/queue_meter.h"
#include "common/service/table.h"
#include "services/gateway/calls/outgoing.h"

#include <stdio.h>
#include <sys/queue.h>

enum {
    REVIEW_MS = 250,
    COMMAND_SILENCE_MS = 2000,
    /* A launcher may have to run git over a large checkout before it can answer. */
    QUERY_SILENCE_MS = 15000,
    QUERY_TIMEOUT_FACTOR = 6,
    MAX_SENDS_WITHOUT_LAUNCHER = 16,
    MAX_DETOURS = 8,
};

/* It lives in its call's arena. */
typedef struct errand {
    TAILQ_ENTRY(errand) link;
    queue_ticket_t ticket;
    call_t *call;
    const char *id;
    const char *route;
    Command *command; /* or else */
    Query *query;
    const char *engine; /* that it was last sent to; NULL until it has been sent */
    int64_t send_count;
    int64_t resend_ms;
    int64_t deadline_ms;
} errand_t;

struct dispatcher {
    bus_t *engines;
    int64_t timeout_ms;
    zhashx_t *by_id;
    TAILQ_HEAD(, errand) errands; /* oldest first, so that held ones keep their order */
    alarm_t *review;
};

/* An engine can be present and yet cut off from the database, so a repeat prefers another. */
static const char *choose_engine(const dispatcher_t *dispatcher, const errand_t *errand)
{
    const char *engine = bus_route(dispatcher->engines, errand->route);
    for (int i = 0;
         errand->command && i < MAX_DETOURS && engine && text_equal(engine, errand->engine); i++) {
        char key[ID_TEXT_SIZE + 32];
        snprintf(key, sizeof key, "%s/%d/%d", errand->id, (int)errand->send_count, i);
        engine = bus_route(dispatcher->engines, key);
    }
    return engine;
}

static void try_sending(dispatcher_t *dispatcher, errand_t *errand, int64_t now_ms)
{
    /* Two copies of a relayed request have one id. The later hears replies once the first is done.
     */
    zhashx_insert(dispatcher->by_id, errand->id, errand);
    const char *engine = choose_engine(dispatcher, errand);
    const void *message = errand->command ? (void *)errand->command : (void *)errand->query;
    if (!engine || !bus_send(dispatcher->engines, engine, message)) {
        return;
    }
    errand->engine = arena_text(errand->call->arena, engine);
    errand->send_count++;
    errand->resend_ms = now_ms + (errand->command ? COMMAND_SILENCE_MS : QUERY_SILENCE_MS);
    if (errand->command) {
        errand->command->repeated = true;
    }
}

static call_t *retire(dispatcher_t *dispatcher, errand_t *errand)
{
    queue_leave(&errand->ticket);
    if (zhashx_lookup(dispatcher->by_id, errand->id) == errand) {
        zhashx_delete(dispatcher->by_id, errand->id);
    }
    TAILQ_REMOVE(&dispatcher->errands, errand, link);
    return errand->call;
}

static void log_outcome(const errand_t *errand, const Problem *problem)
{
    if (!errand->command) {
        return;
    }
    const call_t *call = errand->call;
    bool creates = errand->command->request_case == COMMAND__REQUEST_CREATE_TASK;
    const char *task_id = creates ? errand->id : proto_text(call->request, "task_id");
    const char *outcome = call->existed ? "done before" : "done";
    /* Only the code: a problem's words may quote the request. */
    log_task(task_id, NULL, "%s by \"%s\": %s", call->operation->name, call->token->name,
             problem ? problem->code : outcome);
}

static Problem *timed_out(const errand_t *errand)
{
    arena_t *arena = errand->call->arena;
    if (!errand->engine) {
        return problem_new(arena, 503, "unavailable",
                           "could not reach a workflow engine; nothing was changed");
    }
    if (errand->query) {
        return problem_new(arena, 503, "unavailable", "the task's launcher did not answer in time");
    }
    return problem_with_hint(
        problem_new(arena, 503, "outcome_unknown",
                    "no workflow engine answered in time, so the outcome is unknown"),
        "The request may yet take effect. A task or message with an external_id is safe to send "
        "again.");
}

static void review(void *context)
{
    dispatcher_t *dispatcher = context;
    int64_t now_ms = clock_monotonic_ms();
    for (errand_t *errand = TAILQ_FIRST(&dispatcher->errands), *next; errand; errand = next) {
        next = TAILQ_NEXT(errand, link);
        if (now_ms >= errand->deadline_ms) {
            const Problem *problem = timed_out(errand);
            log_outcome(errand, problem);
            call_fail(retire(dispatcher, errand), problem);
        } else if (now_ms >= errand->resend_ms) {
            try_sending(dispatcher, errand, now_ms);
        }
    }
    if (!TAILQ_EMPTY(&dispatcher->errands)) {
        alarm_after(dispatcher->review, REVIEW_MS);
    }
}

dispatcher_t *dispatcher_new(const service_t *service, bus_t *engines)
{
    dispatcher_t *dispatcher = memory_new(sizeof *dispatcher);
    dispatcher->engines = engines;
    dispatcher->timeout_ms = service->settings.request_timeout_s * 1000;
    dispatcher->by_id = table_new();
    TAILQ_INIT(&dispatcher->errands);
    dispatcher->review = alarm_new(service->loop, review, dispatcher);
    return dispatcher;
}

void dispatcher_destroy(dispatcher_t **dispatcher)
{
    if (*dispatcher) {
        zhashx_destroy(&(*dispatcher)->by_id);
        alarm_destroy(&(*dispatcher)->review);
        free(*dispatcher);
        *dispatcher = NULL;
    }
}

static void begin(dispatcher_t *dispatcher, errand_t draft, int64_t timeout_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    errand_t *errand = ARENA_NEW(draft.call->arena, errand_t);
    *errand = draft;
    errand->route = text_or(proto_text(errand->call->request, "task_id"), errand->id);
    errand->deadline_ms = now_ms + timeout_ms;
    queue_enter(errand->command ? QUEUE_COMMANDS : QUEUE_QUERIES, &errand->ticket);
    TAILQ_INSERT_TAIL(&dispatcher->errands, errand, link);
    try_sending(dispatcher, errand, now_ms);
    if (!alarm_is_set(dispatcher->review)) {
        alarm_after(dispatcher->review, REVIEW_MS);
    }
}

void dispatcher_send_command(dispatcher_t *dispatcher, call_t *call)
{
    Command *command = outgoing_command(call);
    begin(dispatcher, (errand_t){.call = call, .id = command->id, .command = command},
          dispatcher->timeout_ms);
}

void dispatcher_send_query(dispatcher_t *dispatcher, call_t *call, Query *query)
{
    outgoing_complete_query(call, query);
    begin(dispatcher, (errand_t){.call = call, .id = query->id, .query = query},
          dispatcher->timeout_ms * QUERY_TIMEOUT_FACTOR);
}

bool dispatcher_has_engine(const dispatcher_t *dispatcher)
{
    return bus_route(dispatcher->engines, "") != NULL;
}

/* An engine that has just started may hear from the gateway before it hears from the launcher,
 * which may even have served the query already. */
static bool launcher_may_return(const errand_t *errand, const Problem *problem)
{
    return problem && text_equal(problem->code, "launcher_unavailable") &&
           errand->send_count < MAX_SENDS_WITHOUT_LAUNCHER;
}

static void settle(dispatcher_t *dispatcher, const char *id, const Problem *problem,
                   ProtobufCBinaryData packed, bool existed)
{
    errand_t *errand = zhashx_lookup(dispatcher->by_id, id);
    if (!errand) {
        return; /* a second reply to what was sent twice, or a late one */
    }
    if (errand->query && launcher_may_return(errand, problem)) {
        errand->resend_ms = 0;
        return;
    }
    /* These refusals leave no receipt, so they say nothing of the other copies. */
    if (errand->send_count > 1 && problem &&
        (text_equal(problem->code, "database_full") ||
         text_equal(problem->code, "too_many_requests"))) {
        return;
    }
    call_t *call = retire(dispatcher, errand);
    call->existed = existed;
    log_outcome(errand, problem);
    if (problem) {
        call_fail(call, problem);
        return;
    }
    const void *result = proto_unpack(call->arena, call->operation->result, packed);
    if (result) {
        call_succeed(call, result);
    } else {
        call_fail(call, problem_new(call->arena, 502, "unreadable_reply",
                                    "the request was served, but its result cannot be read"));
    }
}

void dispatcher_on_envelope(dispatcher_t *dispatcher, const Envelope *envelope)
{
    for (size_t i = 0; i < envelope->n_replies; i++) {
        const Reply *reply = envelope->replies[i];
        settle(dispatcher, reply->command_id, reply->problem, reply->result, reply->existed);
    }
    for (size_t i = 0; i < envelope->n_answers; i++) {
        const Answer *answer = envelope->answers[i];
        settle(dispatcher, answer->query_id, answer->problem, answer->result, false);
    }
}

void dispatcher_on_engine(dispatcher_t *dispatcher, const char *engine, bool present)
{
    errand_t *errand = NULL;
    TAILQ_FOREACH(errand, &dispatcher->errands, link)
    {
        if (!present && text_equal(errand->engine, engine)) {
            errand->resend_ms = 0;
        }
    }
    alarm_soon(dispatcher->review);
}
