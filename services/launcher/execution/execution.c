#include "common/base/proto.h"
#include "services/launcher/execution/states.h"

log_subject_t execution_subject(const execution_t *execution)
{
    return (log_subject_t){.task_id = execution->outbox.task_id, .stamp = execution->outbox.stamp};
}

void execution_report(execution_t *execution, const void *fact)
{
    transcript_flush(&execution->transcript);
    arena_t *arena = arena_new();
    void *copy = proto_copy(arena, fact);
    bool is_last = execution->state == EXECUTION_ENDED;
    outbox_send(&execution->outbox, &arena, copy,
                is_last ? execution->written_generation : execution->generation);
}

static void send_output(void *context, arena_t **arena, Report__Output *output)
{
    execution_t *execution = context;
    outbox_send(&execution->outbox, arena, output, execution->generation);
}

void execution_pace(execution_t *execution)
{
    /* What arrives during one commit shares the next, so a busy engine gets fewer, larger rows. */
    if (outbox_is_empty(&execution->outbox)) {
        transcript_flush(&execution->transcript);
    }
    if (execution->driver) {
        execution->driver->type->pause(execution->driver, outbox_is_full(&execution->outbox));
    }
}

static void on_progress(void *context, const char *text)
{
    execution_t *execution = context;
    transcript_notice(&execution->transcript, text);
    execution_pace(execution);
}

static void on_prepared(void *context, const prepared_t *prepared)
{
    execution_t *execution = context;
    execution->preparation = NULL;
    bool complete = !prepared->failure && execution->start->workbench->n_checkouts;
    if (complete || prepared->new_row_count) {
        Report__Prepared report = REPORT__PREPARED__INIT;
        report.complete = complete;
        report.rows = prepared->new_rows;
        report.n_rows = prepared->new_row_count;
        execution_report(execution, &report);
    }
    queue_leave(&execution->ticket);
    if (prepared->failure) {
        ending_fail_as(execution, prepared->failure);
        return;
    }
    execution->folder = arena_text(execution->arena, prepared->folder);
    execution->checkouts = checkout_watch_begin(execution->arena, execution->folder,
                                                execution->start->workbench->n_checkouts);
    if (prepared->new_row_count) {
        execution->state = EXECUTION_RECORDING;
    } else {
        starting_proceed(execution);
    }
}

static void prepare(void *context)
{
    execution_t *execution = context;
    const Workbench *workbench = execution->start->workbench;
    queue_enter(QUEUE_CHECKOUTS, &execution->ticket);
    execution->claim = workbench_claim(execution->host->workbenches, execution->arena,
                                       execution->outbox.task_id, workbench);
    starting_take_spare(execution);
    preparation_handlers_t handlers = {
        .on_progress = on_progress,
        .on_folder = starting_can_be_early(execution) ? starting_on_folder : NULL,
        .on_prepared = on_prepared,
        .context = execution,
    };
    execution->preparation =
        workbench_prepare(execution->host->workbenches, execution->outbox.task_id, workbench,
                          execution->claim, handlers);
}

void execution_start(execution_t *execution, const Order__Start *start)
{
    arena_t *arena = execution->arena;
    Order__Start *own = proto_copy(arena, start);
    own->workbench = own->workbench ? own->workbench : PROTO_NEW(arena, workbench);
    own->profile = own->profile ? own->profile : PROTO_NEW(arena, agent_profile);
    own->settings = own->settings ? own->settings : PROTO_NEW(arena, agent_settings);
    execution->start = own;
    if (own->profile->kind > AGENT_PROFILE__KIND__PASSTHROUGH) {
        ending_fail(execution, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR, 0,
                    "this launcher does not know this kind of agent");
        return;
    }
    if (runway_enter(execution->host->runway, &execution->runway_place, prepare, execution)) {
        prepare(execution);
    } else {
        queue_enter(QUEUE_STARTING_AGENTS, &execution->ticket);
    }
}

void execution_take_acknowledgement(execution_t *execution, int64_t number)
{
    outbox_acknowledge(&execution->outbox, number);
    if (execution->state == EXECUTION_RECORDING && outbox_is_empty(&execution->outbox)) {
        starting_proceed(execution);
    }
    if (execution->state == EXECUTION_WORKING && execution->typed_line_number &&
        number >= execution->typed_line_number) {
        execution->typed_line_number = 0;
        execution->driver->type->release_line(execution->driver);
    }
    execution_pace(execution);
}

void execution_take_order(execution_t *execution, const Order *order)
{
    switch (order->kind_case) {
    case ORDER__KIND_OFFER:
        turns_take_offer(execution, order);
        break;
    case ORDER__KIND_GRANT:
        turns_take_grant(execution, order);
        break;
    case ORDER__KIND_CANCEL:
        turns_take_cancel(execution, order);
        break;
    case ORDER__KIND_PERMIT:
        turns_take_permit(execution, order);
        break;
    case ORDER__KIND_STOP:
        execution_stop(execution);
        break;
    default: /* a repeated Start, or a kind from a later version */
        break;
    }
}

static void on_deadline(void *context)
{
    execution_t *execution = context;
    if (execution->state == EXECUTION_ENDING) {
        ending_on_deadline(execution);
    } else {
        turns_on_deadline(execution);
    }
}

execution_t *execution_new(const host_t *host, const Order *first_order)
{
    arena_t *arena = arena_new();
    execution_t *execution = ARENA_NEW(arena, execution_t);
    execution->arena = arena;
    execution->host = host;
    execution->deadline = alarm_new(host->service->loop, on_deadline, execution);
    execution->transcript = (transcript_t){.sink = send_output, .context = execution};
    execution->generation = first_order->stamp->prompt_generation;
    execution->written_generation = execution->generation;
    outbox_init(&execution->outbox, host, arena_text(arena, first_order->task_id),
                proto_copy(arena, first_order->stamp));
    return execution;
}

void execution_destroy(execution_t **execution)
{
    execution_t *self = *execution;
    if (!self) {
        return;
    }
    if (self->preparation) {
        preparation_abandon(&self->preparation);
    }
    if (self->driver) {
        self->driver->type->destroy(&self->driver);
    }
    queue_leave(&self->ticket);
    runway_leave(self->host->runway, &self->runway_place);
    alarm_destroy(&self->deadline);
    outbox_discard(&self->outbox);
    transcript_free(&self->transcript);
    arena_t *arena = self->arena;
    arena_destroy(&arena);
    *execution = NULL;
}
