#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/cli/client/skim.h"
#include "services/cli/storm/replay.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    TASKS_IN_PAGE = 500
};

/* clang-format off */
const char *const BOARD_MEMBERS[] = {
    "id", "title", "revision", "state", "waiting_for", "workflow_step_name", "last_message_seq",
    "archived_at", "status_summary", "active_error", "cause", "stamp",
    /* Of a message, a list, and MCP's wrapping. */
    "seq", "tasks", "next_cursor", "result", "structuredContent", NULL};
/* clang-format on */

bool view_is_busy(const view_t *view)
{
    return !view->archived &&
           (view->state == TASK__STATE__QUEUED || view->state == TASK__STATE__STARTING ||
            view->state == TASK__STATE__RUNNING);
}

static void update_view(view_t *view, const Task *task)
{
    const Failure *failure = task->status_summary ? task->status_summary->active_error : NULL;
    view->revision = task->revision;
    view->last_message_seq = task->last_message_seq;
    view->state =
        failure && task->state == TASK__STATE__COMPLETED ? TASK__STATE__FAILED : task->state;
    view->seen_us = clock_monotonic_us();
    view->waiting_for = task->waiting_for;
    view->step_number = (int)stage_number_in(task->workflow_step_name);
    view->archived = task->archived_at != 0;
    view->cause = (FailureFacts__Cause)proto_enum_value(&failure_facts__cause__descriptor,
                                                        failure ? failure->cause : "");
    snprintf(view->error_stamp, sizeof view->error_stamp, "%s", failure ? failure->stamp : "");
    snprintf(view->id, sizeof view->id, "%s", task->id);
}

player_t *board_take(replay_t *replay, const Task *task)
{
    player_t *player = player_numbered(replay, stage_number_in(task->title));
    if (!player) {
        return NULL;
    }
    view_t *view = &player->view;
    if (view->id[0] && !text_equal(view->id, task->id)) {
        verdict_find(player, STORM_FINDING__KIND__DOUBLED, "its creation also made task %s",
                     task->id);
        return NULL;
    }
    if (task->revision > view->revision) {
        bool was_busy = view_is_busy(view);
        int64_t earlier_seq = view->last_message_seq;
        update_view(view, task);
        replay->busy_tasks = replay->busy_tasks + view_is_busy(view) - was_busy;
        if (!view_is_busy(view) && (was_busy || view->last_message_seq != earlier_seq)) {
            view->rested_us = view->seen_us;
        }
        player_advance(player);
    }
    return player;
}

static void on_event(void *context, arena_t *arena, const server_event_t *event)
{
    replay_t *replay = context;
    if (text_equal(event->name, "reset")) {
        replay->board.listing_owed = replay->began_us != 0;
        replay->board.greeted = true;
    } else if (text_equal(event->name, "task")) {
        Task task = TASK__INIT;
        json_t *object = skim_json(event->data, BOARD_MEMBERS);
        if (object && !transcode_read(arena, object, TRANSCODE_LENIENT, &task)) {
            board_take(replay, &task);
        }
        json_decref(object);
    }
}

static void on_stream_ended(void *context, UNUSED const reply_t *reply)
{
    replay_t *replay = context;
    replay->board.open = false;
    replay->board.listing_owed = true;
    replay->board.greeted = true;
}

static void audit(player_t *player, const Task *task)
{
    replay_t *replay = player->replay;
    view_t *view = &player->view;
    view->audited = true;
    if (task->revision < view->revision && view->seen_us < replay->board.audit_asked_us) {
        verdict_find(player, STORM_FINDING__KIND__LOST,
                     "it was seen at revision %" PRId64 ", and has gone back to %" PRId64,
                     view->revision, task->revision);
    }
    replay_hope_until(replay, clock_monotonic_us());
}

static void ask_for_page(replay_t *replay);

static void on_page(void *context, const reply_t *reply)
{
    replay_t *replay = context;
    const TaskList *list = reply->result;
    if (!list) {
        /* Beginning again would never get through a long list while one gateway is down. */
        replay->board.page_owed = true;
        replay->failed_reads[EVIDENCE_TASKS]++;
        return;
    }
    for (size_t i = 0; i < list->n_tasks; i++) {
        player_t *player = board_take(replay, list->tasks[i]);
        if (player && replay->board.auditing) {
            audit(player, list->tasks[i]);
        }
    }
    if (!text_empty(list->next_cursor) || !replay->board.lists_archived) {
        replay->board.lists_archived |= text_empty(list->next_cursor);
        buffer_truncate(&replay->board.cursor, 0);
        buffer_append_text(&replay->board.cursor, list->next_cursor);
        ask_for_page(replay);
    } else {
        replay->board.listing = false;
        replay->board.audited |= replay->board.auditing;
    }
}

static void ask_for_page(replay_t *replay)
{
    ListTasksRequest request = LIST_TASKS_REQUEST__INIT;
    request.workspace_id = replay->stage->workspace->id;
    request.brief = true;
    request.limit = TASKS_IN_PAGE;
    request.cursor = buffer_text(&replay->board.cursor);
    request.archived = replay->board.lists_archived;
    replay->board.page_owed = false;
    traffic_send(replay->traffic, &(traffic_call_t){"list_tasks", &request, .done = on_page,
                                                    .context = replay, .wanted = BOARD_MEMBERS});
}

void board_tick(replay_t *replay)
{
    if (!replay->board.open) {
        replay->board.open = true;
        WatchRequest request = WATCH_REQUEST__INIT;
        request.workspace_id = replay->stage->workspace->id;
        traffic_send(replay->traffic,
                     &(traffic_call_t){"watch_events", &request, .done = on_stream_ended,
                                       .on_event = on_event, .context = replay});
    }
    if (!replay->board.listing && (replay->board.listing_owed || replay->board.audit_owed)) {
        replay->board.listing = true;
        replay->board.auditing = replay->board.audit_owed;
        replay->board.listing_owed = false;
        replay->board.audit_owed = false;
        replay->board.lists_archived = false;
        buffer_truncate(&replay->board.cursor, 0);
        ask_for_page(replay);
    } else if (replay->board.page_owed) {
        ask_for_page(replay);
    }
}
