/* From a started agent to its turns: offers, grants, cancels, silence and idleness. */
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "services/launcher/execution/states.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    CHECKOUT_WATCH_PERIOD_MS = 2000
};

static const char CANCELLED[] = "cancelled";

static const settings_t *settings_of(const execution_t *execution)
{
    return &execution->host->service->settings;
}

static bool leaves_when_idle(const execution_t *execution)
{
    return execution->in_last_turn || execution->start->profile->idle_timeout_s <= 0;
}

static void become_idle(execution_t *execution)
{
    if (execution->state == EXECUTION_READY && execution->driver->type->rest) {
        execution->driver->type->rest(execution->driver);
    }
    execution->state = EXECUTION_IDLE;
    queue_leave(&execution->ticket);
    execution->was_idle = true;
    execution->quiet_since_ms = clock_monotonic_ms();
    if (leaves_when_idle(execution)) {
        execution_stop(execution);
    } else {
        alarm_after(execution->deadline, execution->start->profile->idle_timeout_s * INT64_C(1000));
    }
}

static void end_turn(execution_t *execution, const char *stop_reason)
{
    Report__TurnEnded report = REPORT__TURN_ENDED__INIT;
    report.stop_reason = stop_reason;
    execution_report(execution, &report);
    log_task(execution->outbox.task_id, execution->outbox.stamp, "turn ended: %.64s", stop_reason);
    execution->cancelling = false;
    become_idle(execution);
}

void turns_begin_configuring(execution_t *execution)
{
    execution->state = EXECUTION_CONFIGURING;
    queue_enter(QUEUE_STARTING_AGENTS, &execution->ticket);
    alarm_after(execution->deadline, settings_of(execution)->start_timeout_s * 1000);
}

void turns_on_ready(void *context, const char *conversation, bool conversation_lost)
{
    execution_t *execution = context;
    execution->state = EXECUTION_READY;
    runway_leave(execution->host->runway, &execution->runway_place);
    queue_leave(&execution->ticket);
    execution->nonce = id_random_number();
    alarm_stop(execution->deadline);
    Report__Ready report = REPORT__READY__INIT;
    report.nonce = execution->nonce;
    report.conversation = conversation;
    report.conversation_lost = conversation_lost;
    execution_report(execution, &report);
}

void turns_take_offer(execution_t *execution, const Order *order)
{
    if (execution->state != EXECUTION_IDLE ||
        order->stamp->prompt_generation != execution->generation) {
        return;
    }
    /* The engine then starts a successor, whose preparation makes the checkout again. */
    if (!checkout_watch_is_intact(&execution->checkouts)) {
        execution_stop(execution);
        return;
    }
    static const AgentSettings DEFAULTS = AGENT_SETTINGS__INIT;
    const AgentSettings *settings = order->offer->settings;
    turns_begin_configuring(execution);
    execution->driver->type->configure(execution->driver, settings ? settings : &DEFAULTS);
}

/* Activity only moves `quiet_since_ms`, so a stream of chunks never touches the timer. */
static void watch_turn(execution_t *execution, int64_t quiet_ms)
{
    int64_t timeout_ms = settings_of(execution)->silence_timeout_s * 1000;
    int64_t delay_ms = quiet_ms < timeout_ms ? timeout_ms - quiet_ms : timeout_ms;
    if (execution->checkouts.count) {
        delay_ms = MIN(delay_ms, CHECKOUT_WATCH_PERIOD_MS);
    }
    alarm_after(execution->deadline, delay_ms);
}

static void end_silence(execution_t *execution)
{
    execution->quiet_since_ms = clock_monotonic_ms();
    execution->silence_noticed = false;
}

void turns_take_grant(execution_t *execution, const Order *order)
{
    if (execution->state != EXECUTION_READY || order->grant->nonce != execution->nonce) {
        return;
    }
    transcript_begin_turn(&execution->transcript);
    execution->state = EXECUTION_WORKING;
    execution->generation = order->stamp->prompt_generation;
    execution->written_generation = execution->generation;
    end_silence(execution);
    watch_turn(execution, 0);
    log_task(execution->outbox.task_id, execution->outbox.stamp, "writing prompt %" PRId64,
             execution->generation);
    execution->driver->type->prompt(execution->driver, order->grant->text);
}

/* A typed turn keeps the generation: no grant begins it, and an Offer that crosses it is dropped.
 */
void turns_on_line_typed(void *context, const char *author)
{
    execution_t *execution = context;
    Report__LineTyped report = REPORT__LINE_TYPED__INIT;
    report.author = author;
    execution_report(execution, &report);
    execution->typed_line_number = execution->outbox.last_number;
    end_silence(execution);
    if (execution->state == EXECUTION_IDLE) {
        execution->state = EXECUTION_WORKING;
        watch_turn(execution, 0);
    }
}

void turns_take_cancel(execution_t *execution, const Order *order)
{
    int64_t generation = order->stamp->prompt_generation;
    if (execution->state == EXECUTION_READY && generation > execution->generation) {
        /* It overtook its Grant, whose nonce no later Ready will have. */
        transcript_begin_turn(&execution->transcript);
        execution->generation = generation;
        end_turn(execution, CANCELLED);
    } else if (execution->state == EXECUTION_WORKING && generation == execution->generation &&
               !execution->cancelling) {
        execution->cancelling = true;
        alarm_after(execution->deadline, settings_of(execution)->cancel_timeout_s * 1000);
        execution->driver->type->cancel(execution->driver);
    }
}

void turns_take_permit(execution_t *execution, const Order *order)
{
    if (execution->state == EXECUTION_ENDED) {
        return;
    }
    if (execution->state == EXECUTION_WORKING) {
        execution->driver->type->permit(execution->driver, order->permit);
        end_silence(execution);
    }
    Report__PermissionSettled report = REPORT__PERMISSION_SETTLED__INIT;
    report.message_id = order->permit->message_id;
    execution_report(execution, &report);
}

void turns_on_activity(void *context)
{
    execution_t *execution = context;
    /* Housekeeping messages do not excuse an agent that has not taken up its prompt. */
    if (execution->state == EXECUTION_WORKING && execution->transcript.answered) {
        end_silence(execution);
    }
    execution_pace(execution);
}

static bool fail_if_checkout_is_gone(execution_t *execution)
{
    bool gone = !checkout_watch_is_intact(&execution->checkouts);
    if (gone) {
        ending_fail(execution, FAILURE_FACTS__CAUSE__CHECKOUT_MISSING, 0, "");
    }
    return gone;
}

void turns_on_turn_ended(void *context, const char *stop_reason)
{
    execution_t *execution = context;
    /* The turn's end and the process's then share one frame, and so one commit. */
    outbox_hold(&execution->outbox, leaves_when_idle(execution));
    transcript_end_turn(&execution->transcript);
    if (!fail_if_checkout_is_gone(execution)) {
        end_turn(execution, execution->cancelling ? CANCELLED : stop_reason);
    }
}

static void check_silence(execution_t *execution)
{
    if (execution->driver->waits_for_person || outbox_is_full(&execution->outbox)) {
        end_silence(execution);
    }
    int64_t timeout_s = settings_of(execution)->silence_timeout_s;
    int64_t quiet_ms = clock_monotonic_ms() - execution->quiet_since_ms;
    bool silent = quiet_ms >= timeout_s * 1000;
    if (silent && !execution->transcript.answered) {
        ending_fail(execution, FAILURE_FACTS__CAUSE__TIMEOUT, timeout_s, "");
        return;
    }
    if (silent && !execution->silence_noticed) {
        char text[128];
        snprintf(text, sizeof text,
                 "The agent has been silent for %" PRId64
                 " s. It may still be working; cancel the turn to stop it.",
                 timeout_s);
        transcript_notice(&execution->transcript, text);
        execution->silence_noticed = true;
        execution_pace(execution);
    }
    watch_turn(execution, quiet_ms);
}

int64_t execution_idle_since_ms(const execution_t *execution)
{
    return MAX(execution->quiet_since_ms, execution->driver->attended_until_ms);
}

static void check_idleness(execution_t *execution)
{
    int64_t left_ms = execution_idle_since_ms(execution) - clock_monotonic_ms() +
                      execution->start->profile->idle_timeout_s * INT64_C(1000);
    if (left_ms > 0) {
        alarm_after(execution->deadline, left_ms);
    } else {
        execution_stop(execution);
    }
}

void turns_on_deadline(execution_t *execution)
{
    if (execution->state == EXECUTION_CONFIGURING) {
        starting_on_deadline(execution);
    } else if (execution->state == EXECUTION_IDLE) {
        check_idleness(execution);
    } else if (execution->cancelling) {
        ending_begin(execution, STOP_BY_KILLING);
    } else if (!fail_if_checkout_is_gone(execution)) {
        check_silence(execution);
    }
}
