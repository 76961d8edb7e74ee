#include "services/cli/top/pages.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/cluster.pb-c.h"
#include "proto/incidents.pb-c.h"
#include "services/cli/command/request.h"
#include "services/cli/manage/timeline_print.h"
#include "services/cli/terminal/wording.h"

#include <sys/param.h>

enum {
    /* Launchers and incidents each get at most this part of the height. */
    PANEL_SHARE = 6,
    LEAST_HEIGHT_FOR_PANELS = 18,
    SLOT_BAR_CELLS = 10
};

static screen_t part_of(const screen_t *screen)
{
    return (screen_t){.arena = screen->arena, .width = screen->width, .height = screen->height};
}

static size_t lines_left(const screen_t *screen, size_t reserved)
{
    size_t used = screen->line_count + reserved;
    return screen->height > used ? screen->height - used : 0;
}

static const char *rate_text(arena_t *arena, double per_second)
{
    if (per_second <= 0) {
        return "";
    }
    return per_second < 10 ? arena_printf(arena, "%.1f", per_second)
                           : wording_count(arena, (int64_t)per_second);
}

static grid_cell_t status_cell(const Queue *queue)
{
    switch (queue->status) {
    case QUEUE__STATUS__FULL:
        return (grid_cell_t){"full", STYLE_ERROR};
    case QUEUE__STATUS__STALE:
        return (grid_cell_t){"stale", STYLE_ERROR};
    case QUEUE__STATUS__BACKED_UP:
        return (grid_cell_t){"backed up", STYLE_ALERT};
    default:
        return (grid_cell_t){"ok", queue->depth ? STYLE_PLAIN : STYLE_DIM};
    }
}

static void add_queue_row(grid_t *rows, const view_t *view, const Queue *queue)
{
    arena_t *arena = rows->arena;
    grid_cell_t status = status_cell(queue);
    bool stale = queue->status == QUEUE__STATUS__STALE;
    const char *depth = stale && !queue->depth ? "" : wording_count(arena, queue->depth);
    GRID_ROW(rows, queue->queue,
             queue->shared ? "shared"
                           : arena_printf(arena, "%s/%s", queue->service, queue->instance),
             status.text, arena_printf(arena, "%s%s", depth, stale ? "?" : ""),
             queue->limit_case ? wording_count(arena, queue->capacity) : "",
             queue->depth ? wording_duration(arena, queue->oldest_age_ms * 1000) : "",
             rate_text(arena, queue->in_per_second), rate_text(arena, queue->out_per_second),
             queue->refused ? wording_count(arena, queue->refused) : "",
             view->trends ? trends_bars(view->trends, arena, queue) : "", queue->waits_for);
    for (size_t column = 0; column < rows->column_count; column++) {
        grid_style(rows, column, status.style);
    }
}

static void add_queues(screen_t *screen, const view_t *view, size_t most_lines)
{
    const screen_column_t columns[] = {
        {.heading = "QUEUE"},
        {.heading = "WHERE", .expendable = 2},
        {.heading = "STATUS", .expendable = 1},
        {.heading = "DEPTH", .right_aligned = true},
        {.heading = "LIMIT", .right_aligned = true, .expendable = 7},
        {.heading = "OLDEST", .right_aligned = true},
        {.heading = "IN/S", .right_aligned = true, .expendable = 4},
        {.heading = "OUT/S", .right_aligned = true, .expendable = 3},
        {.heading = "REFUSED", .right_aligned = true, .expendable = 6},
        {.heading = view->trends ? "TREND" : "", .expendable = 5},
        {.heading = "WHAT WAITS", .expendable = 8},
    };
    const QueueList *list = feeds_get(view->feeds, FEED_QUEUES)->result;
    grid_t rows = {.arena = screen->arena};
    for (size_t i = 0; i < list->n_queues; i++) {
        add_queue_row(&rows, view, list->queues[i]);
    }
    screen_add_table(screen, &(screen_table_t){columns, &rows, most_lines, view->selected_row});
}

static const char *slot_bar(arena_t *arena, const Launcher *launcher)
{
    buffer_t bar = {0};
    for (int64_t cell = 0; cell < SLOT_BAR_CELLS; cell++) {
        bool used = cell * launcher->slots < (int64_t)launcher->used_slots * SLOT_BAR_CELLS;
        buffer_append_text(&bar, used ? "█" : "·");
    }
    return buffer_finish(&bar, arena);
}

static void add_launchers(screen_t *screen, const LauncherList *list)
{
    static const screen_column_t COLUMNS[] = {{.heading = "LAUNCHER"},
                                              {.heading = "STATE"},
                                              {.heading = "SLOTS", .right_aligned = true},
                                              {.heading = "", .expendable = 1}};
    arena_t *arena = screen->arena;
    grid_t rows = {.arena = arena};
    /* The live ones first: the list keeps every launcher that there has been. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < list->n_launchers; i++) {
            const Launcher *launcher = list->launchers[i];
            bool live = text_equal(launcher->state, "live");
            if (live == (pass == 0) && !launcher->revoked_at) {
                GRID_ROW(&rows, launcher->name,
                         live && launcher->draining ? "draining" : launcher->state,
                         live ? arena_printf(arena, "%d/%d", launcher->used_slots, launcher->slots)
                              : "",
                         live ? slot_bar(arena, launcher) : "");
                grid_style(&rows, 1, live ? STYLE_GOOD : STYLE_ERROR);
            }
        }
    }
    screen_add_line(screen, STYLE_PLAIN, "");
    if (rows.cell_count == 0) {
        screen_add_line(screen, STYLE_ERROR, "No launcher has joined.");
    }
    screen_add_table(screen,
                     &(screen_table_t){COLUMNS, &rows, screen->height / PANEL_SHARE, SIZE_MAX});
}

static void add_incidents(screen_t *screen, const IncidentList *list)
{
    static const screen_column_t COLUMNS[] = {{.heading = "INCIDENT"},
                                              {.heading = "CAUSE"},
                                              {.heading = "RESOURCE", .expendable = 1},
                                              {.heading = "FAILURES", .right_aligned = true},
                                              {.heading = "BEGAN", .expendable = 2},
                                              {.heading = "MESSAGE", .expendable = 3}};
    arena_t *arena = screen->arena;
    grid_t rows = {.arena = arena};
    for (size_t i = 0; i < list->n_incidents; i++) {
        const Incident *incident = list->incidents[i];
        GRID_ROW(&rows, task_short_id(incident->id), text_or(incident->cause, "unknown"),
                 incident->resource, wording_count(arena, incident->active_count),
                 wording_age(arena, incident->first_occurred_at, clock_now_us()),
                 incident->message);
        grid_style(&rows, 1, STYLE_ERROR);
    }
    if (list->n_incidents) {
        screen_add_line(screen, STYLE_PLAIN, "");
    }
    screen_add_table(screen,
                     &(screen_table_t){COLUMNS, &rows, screen->height / PANEL_SHARE, SIZE_MAX});
}

/* What was read earlier would pass for current, so a feed that fails shows only that. */
static const void *current_result(screen_t *screen, const feed_t *feed, const char *what)
{
    if (!feed->problem) {
        return feed->result;
    }
    screen_add_line(
        screen, STYLE_ALERT,
        arena_printf(screen->arena, "Could not list the %s: %s", what, feed->problem->detail));
    return NULL;
}

static void add_panels(screen_t *screen, const feeds_t *feeds)
{
    const feed_t *queues = feeds_get(feeds, FEED_QUEUES);
    if (queues->problem || !((const QueueList *)queues->result)->database_reachable ||
        screen->height < LEAST_HEIGHT_FOR_PANELS) {
        return;
    }
    const LauncherList *launchers =
        current_result(screen, feeds_get(feeds, FEED_LAUNCHERS), "launchers");
    if (launchers) {
        add_launchers(screen, launchers);
    }
    const IncidentList *incidents =
        current_result(screen, feeds_get(feeds, FEED_INCIDENTS), "incidents");
    if (incidents) {
        add_incidents(screen, incidents);
    }
}

static void add_title(screen_t *screen, const feeds_t *feeds)
{
    arena_t *arena = screen->arena;
    buffer_t title = {0};
    buffer_printf(&title, "Slipway  %s", wording_time(arena, clock_now_us()));
    const QueueList *queues = feeds_get(feeds, FEED_QUEUES)->result;
    const LauncherList *list = feeds_get(feeds, FEED_LAUNCHERS)->result;
    int64_t used = 0;
    int64_t slots = 0;
    for (size_t i = 0; list && i < list->n_launchers; i++) {
        const Launcher *launcher = list->launchers[i];
        if (text_equal(launcher->state, "live")) {
            used += launcher->used_slots;
            /* No new task can have a draining launcher's free slots. */
            slots += launcher->draining ? launcher->used_slots : launcher->slots;
        }
    }
    if (list && queues->database_reachable) {
        buffer_printf(&title, "  %s of %s slots in use", wording_count(arena, used),
                      wording_count(arena, slots));
    }
    screen_add_line(screen, STYLE_BOLD, buffer_finish(&title, arena));
}

void page_overview(screen_t *screen, const view_t *view)
{
    const QueueList *list = feeds_get(view->feeds, FEED_QUEUES)->result;
    screen_t panels = part_of(screen);
    add_panels(&panels, view->feeds);
    screen_t footer = part_of(screen);
    if (view->selected_row < list->n_queues) {
        const Queue *queue = list->queues[view->selected_row];
        screen_add_line(&footer, STYLE_PLAIN, queue->waits_for);
        screen_add_line(&footer, STYLE_DIM,
                        queue->has_tasks ? "q quit   ↑↓ choose   Enter its tasks"
                                         : "q quit   ↑↓ choose");
    }
    add_title(screen, view->feeds);
    page_add_headlines(screen, view->feeds);
    screen_add_line(screen, STYLE_PLAIN, "");
    add_queues(screen, view, lines_left(screen, panels.line_count + footer.line_count + 1));
    screen_append(screen, &panels);
    if (view->trends) {
        screen_end_with(screen, &footer);
    }
}

static void add_tasks(screen_t *screen, const view_t *view, const TaskList *list, size_t most_lines)
{
    static const screen_column_t COLUMNS[] = {{.heading = "ID"},
                                              {.heading = "STATE", .expendable = 3},
                                              {.heading = "STEP", .expendable = 2},
                                              {.heading = "UPDATED", .expendable = 1},
                                              {.heading = "TITLE"}};
    arena_t *arena = screen->arena;
    grid_t rows = {.arena = arena};
    for (size_t i = 0; i < list->n_tasks; i++) {
        const Task *task = list->tasks[i];
        GRID_ROW(&rows, task_short_id(task->id), wording_task_state(arena, task),
                 task->workflow_step_name, wording_age(arena, task->updated_at, clock_now_us()),
                 task->title);
    }
    screen_add_table(screen, &(screen_table_t){COLUMNS, &rows, most_lines, view->selected_row});
}

void page_tasks(screen_t *screen, const view_t *view)
{
    arena_t *arena = screen->arena;
    add_title(screen, view->feeds);
    const TaskList *list = current_result(screen, feeds_get(view->feeds, FEED_TASKS), "tasks");
    screen_t footer = part_of(screen);
    screen_add_line(&footer, STYLE_DIM, "q quit   ↑↓ choose   Enter its timeline   Esc back");
    if (list) {
        const char *part = list->total > (int64_t)list->n_tasks
                               ? arena_printf(arena, "; these are the newest %zu", list->n_tasks)
                               : "";
        screen_add_paragraph(screen, STYLE_PLAIN,
                             arena_printf(arena, "Tasks in %s: %s%s.",
                                          feeds_subject(view->feeds, FEED_TASKS),
                                          wording_count(arena, list->total), part));
        screen_add_line(screen, STYLE_PLAIN, "");
        add_tasks(screen, view, list, lines_left(screen, footer.line_count + 1));
    }
    screen_end_with(screen, &footer);
}

/* The newest launch comes first, since the screen may end before the list does. */
void page_timeline(screen_t *screen, const view_t *view)
{
    static const screen_column_t COLUMNS[] = {
        {.heading = "PHASE"}, {.heading = "TOOK", .right_aligned = true}, {.heading = ""}};
    arena_t *arena = screen->arena;
    add_title(screen, view->feeds);
    screen_add_line(
        screen, STYLE_PLAIN,
        arena_printf(arena, "Launches of task %s:", feeds_subject(view->feeds, FEED_TIMELINE)));
    const Timeline *timeline =
        current_result(screen, feeds_get(view->feeds, FEED_TIMELINE), "launches");
    for (size_t i = timeline ? timeline->n_launches : 0; i > 0; i--) {
        const Launch *launch = timeline->launches[i - 1];
        grid_t rows = launch_phase_rows(arena, launch);
        screen_add_line(screen, STYLE_PLAIN, "");
        screen_add_line(screen, STYLE_BOLD, launch_heading(arena, launch));
        screen_add_table(screen, &(screen_table_t){COLUMNS, &rows, SIZE_MAX, SIZE_MAX});
    }
    if (timeline && timeline->n_launches == 0) {
        screen_add_line(screen, STYLE_DIM, "It has not been launched.");
    }
    screen_t footer = part_of(screen);
    screen_add_line(&footer, STYLE_DIM, "q quit   Esc back");
    screen_end_with(screen, &footer);
}
