#include "services/launcher/execution/roster.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/service/table.h"
#include "services/launcher/execution/execution.h"
#include "services/launcher/execution/tombstones.h"

#include <inttypes.h>

/* One sweep repeats all late reports, which spares each execution a timer. */
enum {
    SWEEP_PERIOD_MS = 250,
    NAME_SIZE = 80
};

struct roster {
    const host_t *host;
    roster_empty_fn *on_empty;
    void *context;
    TAILQ_HEAD(, execution) executions;
    zhashx_t *by_name;
    tombstones_t *ended;
    alarm_t *sweep;
    bool closed;
};

typedef struct {
    char text[NAME_SIZE];
} name_t;

static name_t name_of(const Stamp *stamp)
{
    name_t name;
    snprintf(name.text, sizeof name.text, "%" PRId64 "/%s", stamp->execution_number,
             stamp->session_id);
    return name;
}

static void notify_if_empty(const roster_t *roster)
{
    if (TAILQ_EMPTY(&roster->executions)) {
        roster->on_empty(roster->context);
    }
}

static void remove_if_over(roster_t *roster, execution_t *execution)
{
    if (execution->state != EXECUTION_ENDED || !outbox_is_empty(&execution->outbox)) {
        return;
    }
    name_t name = name_of(execution->outbox.stamp);
    tombstones_add(roster->ended, name.text, clock_monotonic_ms());
    zhashx_delete(roster->by_name, name.text);
    TAILQ_REMOVE(&roster->executions, execution, link);
    execution_destroy(&execution);
    notify_if_empty(roster);
}

static void on_sweep(void *context)
{
    roster_t *roster = context;
    int64_t now_ms = clock_monotonic_ms();
    for (execution_t *execution = TAILQ_FIRST(&roster->executions); execution;) {
        execution_t *next = TAILQ_NEXT(execution, link);
        outbox_repeat_if_late(&execution->outbox, now_ms);
        remove_if_over(roster, execution);
        execution = next;
    }
    if (!TAILQ_EMPTY(&roster->executions)) {
        alarm_after(roster->sweep, SWEEP_PERIOD_MS);
    }
}

roster_t *roster_new(const host_t *host, roster_empty_fn *on_empty, void *context)
{
    roster_t *roster = memory_new(sizeof *roster);
    roster->host = host;
    roster->on_empty = on_empty;
    roster->context = context;
    TAILQ_INIT(&roster->executions);
    roster->by_name = table_new();
    roster->ended = tombstones_new(host->service->settings.lease_s * 1000);
    roster->sweep = alarm_new(host->service->loop, on_sweep, roster);
    return roster;
}

void roster_destroy(roster_t **roster)
{
    roster_t *self = *roster;
    if (!self) {
        return;
    }
    for (execution_t *execution = TAILQ_FIRST(&self->executions); execution;) {
        execution_t *next = TAILQ_NEXT(execution, link);
        execution_destroy(&execution);
        execution = next;
    }
    zhashx_destroy(&self->by_name);
    tombstones_destroy(&self->ended);
    alarm_destroy(&self->sweep);
    free(self);
    *roster = NULL;
}

void roster_take_order(roster_t *roster, const Order *order)
{
    name_t name = name_of(order->stamp);
    execution_t *execution = zhashx_lookup(roster->by_name, name.text);
    if (execution) {
        execution_take_order(execution, order);
        return;
    }
    bool starts = order->kind_case == ORDER__KIND_START;
    bool stops = order->kind_case == ORDER__KIND_STOP;
    if (!(starts || stops) || tombstones_have(roster->ended, name.text)) {
        return;
    }
    execution = execution_new(roster->host, order);
    zhashx_insert(roster->by_name, name.text, execution);
    TAILQ_INSERT_TAIL(&roster->executions, execution, link);
    if (!alarm_is_set(roster->sweep)) {
        alarm_after(roster->sweep, SWEEP_PERIOD_MS);
    }
    if (starts && !roster->closed) {
        execution_start(execution, order->start);
    } else {
        execution_stop(execution);
    }
}

void roster_take_acknowledgement(roster_t *roster, const Acknowledgement *acknowledgement)
{
    const Stamp *stamp = acknowledgement->stamp;
    execution_t *execution = stamp ? zhashx_lookup(roster->by_name, name_of(stamp).text) : NULL;
    if (execution && stamp->launcher_epoch == execution->outbox.stamp->launcher_epoch) {
        execution_take_acknowledgement(execution, acknowledgement->number);
        remove_if_over(roster, execution);
    }
}

void roster_reclaim(roster_t *roster, int64_t wanted)
{
    for (;;) {
        int64_t free_slots = roster->host->service->settings.launcher_slots;
        execution_t *longest_idle = NULL;
        execution_t *execution = NULL;
        TAILQ_FOREACH(execution, &roster->executions, link)
        {
            free_slots -= execution->state < EXECUTION_ENDING;
            if (execution->state == EXECUTION_IDLE &&
                (!longest_idle ||
                 execution_idle_since_ms(execution) < execution_idle_since_ms(longest_idle))) {
                longest_idle = execution;
            }
        }
        if (free_slots >= wanted || !longest_idle) {
            return;
        }
        execution_stop(longest_idle);
    }
}

void roster_reroute(roster_t *roster)
{
    execution_t *execution = NULL;
    TAILQ_FOREACH(execution, &roster->executions, link)
    {
        outbox_reroute(&execution->outbox);
    }
}

int64_t roster_used_slots(const roster_t *roster)
{
    int64_t count = 0;
    const execution_t *execution = NULL;
    TAILQ_FOREACH(execution, &roster->executions, link)
    {
        count += execution->state != EXECUTION_ENDED;
    }
    return count;
}

bool roster_is_launching(const roster_t *roster)
{
    const execution_t *execution = TAILQ_FIRST(&roster->executions);
    while (execution && execution->state >= EXECUTION_WORKING) {
        execution = TAILQ_NEXT(execution, link);
    }
    return execution != NULL;
}

bool roster_has_live(const roster_t *roster, const char *task_id)
{
    const execution_t *execution = NULL;
    TAILQ_FOREACH(execution, &roster->executions, link)
    {
        if (execution->state != EXECUTION_ENDED &&
            (!task_id || text_equal(execution->outbox.task_id, task_id))) {
            return true;
        }
    }
    return false;
}

static void end_all(const roster_t *roster, void (*end)(execution_t *execution))
{
    execution_t *execution = NULL;
    TAILQ_FOREACH(execution, &roster->executions, link)
    {
        end(execution);
    }
    notify_if_empty(roster);
}

void roster_wind_down(roster_t *roster)
{
    roster->closed = true;
    end_all(roster, execution_stop_after_turn);
}

void roster_close(roster_t *roster)
{
    roster->closed = true;
    end_all(roster, execution_stop);
}

void roster_abandon(roster_t *roster)
{
    end_all(roster, execution_abandon);
}
