#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/incidents.pb-c.h"
#include "services/cli/command/request.h"
#include "services/cli/terminal/wording.h"
#include "services/cli/top/pages.h"

enum {
    MOST_OF_A_KIND = 3,
    SILENT_GATEWAY_MS = 3000
};

static bool add_outage(screen_t *screen, const feed_t *queues)
{
    int64_t silence_ms = clock_monotonic_ms() - queues->answered_ms;
    if (queues->problem || silence_ms > SILENT_GATEWAY_MS) {
        const char *reason = queues->problem ? queues->problem->detail : "it does not answer";
        screen_add_paragraph(screen, STYLE_ERROR,
                             arena_printf(screen->arena,
                                          "NO NEWS from the gateway for %s: %s. What follows is "
                                          "that old.",
                                          wording_duration(screen->arena, silence_ms * 1000),
                                          reason));
    }
    const QueueList *list = queues->result;
    if (!list->database_reachable) {
        screen_add_paragraph(screen, STYLE_ERROR,
                             arena_printf(screen->arena,
                                          "DATABASE DOWN: gateway %s cannot reach PostgreSQL, so "
                                          "nothing launches. Only its own queues are current.",
                                          list->gateway));
    }
    return !list->database_reachable;
}

static void add_overflow(screen_t *screen, size_t count, const char *what)
{
    if (count > MOST_OF_A_KIND) {
        screen_add_line(
            screen, STYLE_ALERT,
            arena_printf(screen->arena, "And %zu more %s.", count - MOST_OF_A_KIND, what));
    }
}

static bool has_live_engine(const QueueList *list)
{
    for (size_t i = 0; i < list->n_replicas; i++) {
        if (text_equal(list->replicas[i]->service, "workflow-engine") &&
            !list->replicas[i]->stale) {
            return true;
        }
    }
    return false;
}

static void add_stale_replicas(screen_t *screen, const QueueList *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->n_replicas; i++) {
        const ReplicaStatus *replica = list->replicas[i];
        if (replica->stale && count++ < MOST_OF_A_KIND) {
            screen_add_paragraph(
                screen, STYLE_ERROR,
                arena_printf(screen->arena, "STALE: %s %s has not reported for %s.",
                             replica->service, replica->instance,
                             wording_duration(screen->arena, replica->report_age_ms * 1000)));
        }
    }
    add_overflow(screen, count, "stale");
    if (!has_live_engine(list)) {
        screen_add_paragraph(
            screen, STYLE_ERROR,
            "NO ENGINE is reporting. Without one nothing changes, and launchers cannot report.");
    }
}

static const char *describe_trouble(arena_t *arena, const Queue *queue)
{
    buffer_t text = {0};
    buffer_printf(&text, "%s: %s", queue->status == QUEUE__STATUS__FULL ? "FULL" : "BACKED UP",
                  queue->queue);
    if (!queue->shared) {
        buffer_printf(&text, " of %s %s", queue->service, queue->instance);
    }
    buffer_printf(&text, " holds %s", wording_count(arena, queue->depth));
    if (queue->depth) {
        buffer_printf(&text, ", the oldest since %s",
                      wording_time(arena, queue->measured_at - queue->oldest_age_ms * 1000));
    }
    if (queue->refused_per_second > 0) {
        buffer_printf(&text, ", and refuses %.1f a second", queue->refused_per_second);
    }
    buffer_printf(&text, ". %s", queue->waits_for);
    return buffer_finish(&text, arena);
}

static void add_troubled_queues(screen_t *screen, const QueueList *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->n_queues; i++) {
        const Queue *queue = list->queues[i];
        bool full = queue->status == QUEUE__STATUS__FULL;
        if ((full || queue->status == QUEUE__STATUS__BACKED_UP) && count++ < MOST_OF_A_KIND) {
            screen_add_paragraph(screen, full ? STYLE_ERROR : STYLE_ALERT,
                                 describe_trouble(screen->arena, queue));
        }
    }
    add_overflow(screen, count, "backed up");
}

/* The largest stands for them all, on a screen too small for their table as well. */
static void add_largest_incident(screen_t *screen, const feed_t *incidents)
{
    const IncidentList *list = incidents->problem ? NULL : incidents->result;
    if (!list || list->n_incidents == 0) {
        return;
    }
    arena_t *arena = screen->arena;
    const Incident *incident = list->incidents[0];
    screen_add_paragraph(
        screen, STYLE_ERROR,
        arena_printf(arena, "FAILED: %s since %s: %s. See `slipway incident show %s`.%s",
                     wording_count(arena, incident->active_count),
                     wording_time(arena, incident->first_occurred_at), incident->message,
                     task_short_id(incident->id),
                     list->n_incidents > 1 ? " There are other incidents too." : ""));
}

static const char *describe_control(arena_t *arena, const Control *control)
{
    const char *what = NULL;
    if (control->action == CONTROL__ACTION__LIMIT) {
        what = arena_printf(arena, "LIMITED: %s to %d live agents", control->target,
                            control->max_live_agents);
    } else {
        what = arena_printf(arena, "%s: %s",
                            control->action == CONTROL__ACTION__PAUSE ? "PAUSED" : "DRAINING",
                            control->target);
    }
    return arena_printf(arena, "%s, by %s %s%s%s", what, control->actor,
                        wording_age(arena, control->created_at, clock_now_us()),
                        text_empty(control->reason) ? "." : ": ", control->reason);
}

/* A limit is a standing arrangement, so pauses and drains come before it. */
static void add_controls(screen_t *screen, const ControlList *list)
{
    static const Control__Action ORDER[] = {CONTROL__ACTION__PAUSE, CONTROL__ACTION__DRAIN,
                                            CONTROL__ACTION__LIMIT};
    size_t count = 0;
    for (size_t rank = 0; rank < COUNT_OF(ORDER); rank++) {
        for (size_t i = 0; i < list->n_in_force; i++) {
            const Control *control = list->in_force[i];
            if (control->action == ORDER[rank] && count++ < MOST_OF_A_KIND) {
                screen_add_paragraph(
                    screen, control->action == CONTROL__ACTION__LIMIT ? STYLE_PLAIN : STYLE_ALERT,
                    describe_control(screen->arena, control));
            }
        }
    }
    add_overflow(screen, count, "pauses, drains and limits");
}

void page_add_headlines(screen_t *screen, const feeds_t *feeds)
{
    const feed_t *queues = feeds_get(feeds, FEED_QUEUES);
    size_t lines_before = screen->line_count;
    bool database_is_down = add_outage(screen, queues);
    add_troubled_queues(screen, queues->result);
    if (!database_is_down) {
        add_stale_replicas(screen, queues->result);
    }
    if (screen->line_count == lines_before) {
        screen_add_line(screen, STYLE_GOOD, "Nothing is backed up.");
    }
    if (!database_is_down) {
        add_largest_incident(screen, feeds_get(feeds, FEED_INCIDENTS));
    }
    const ControlList *controls = feeds_get(feeds, FEED_CONTROLS)->result;
    if (controls) {
        add_controls(screen, controls);
    }
}
