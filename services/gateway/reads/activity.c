/* What the tasks of a time range did, for `slipway storm record`. The answer has sizes, and no
 * text. */
#include "common/api/launch_view.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/task_rows.h"
#include "proto/storm.pb-c.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    MAX_TASKS_IN_PAGE = 200
};

/* Ids begin with the time at which they were made, so a range of time is a range of the key. */
static const db_statement_t READ_TASKS = {
    .sql = "SELECT t.id, t.workflow_id, t.created_at, t.priority, t.admitted,"
           "       octet_length(t.description) AS prompt_bytes, r.repository_id,"
           "       hashtext(r.base_branch) AS base_hash"
           "  FROM tasks t"
           "  LEFT JOIN LATERAL (SELECT repository_id, base_branch FROM task_repositories"
           "                      WHERE task_id = t.id ORDER BY position LIMIT 1) r ON true"
           " WHERE t.id > $1::uuid AND t.id < $2::uuid AND t.deleted_at IS NULL"
           "   AND (t.workspace_id = $3::uuid OR $3::uuid IS NULL"
           "        AND t.workspace_id <> ALL (ARRAY(SELECT id FROM workspaces WHERE storm)))"
           " ORDER BY t.id LIMIT $4",
};

static const db_statement_t READ_EVENTS = {
    .sql = "SELECT h.task_id, h.kind, h.cause, h.created_at,"
           "       CASE WHEN h.kind = 'failed' THEN h.detail ELSE '' END AS failure_cause,"
           "       (SELECT s.id FROM workflow_steps s"
           "         WHERE s.workflow_id = (SELECT workflow_id FROM tasks WHERE id = h.task_id)"
           "           AND s.name = h.to_step_name LIMIT 1) AS to_step_id,"
           "       CASE WHEN h.kind = 'message_sent' THEN"
           "           (SELECT octet_length(m.text) FROM transcript m WHERE m.task_id = h.task_id"
           "               AND m.id = h.message_id ORDER BY m.seq LIMIT 1) END AS prompt_bytes"
           "  FROM unnest($1::uuid[]) AS wanted (id),"
           "       LATERAL (SELECT * FROM history WHERE task_id = wanted.id"
           "                 ORDER BY seq LIMIT 1000) h"
           " WHERE h.kind <> 'message_sent' OR (SELECT count(*) FROM history"
           "        WHERE task_id = h.task_id AND message_id = h.message_id"
           "          AND kind = 'message_withdrawn') = 0"
           " ORDER BY h.task_id, h.seq",
};

static const db_statement_t READ_PAST_LAUNCHES = {
    .sql = "SELECT l.* FROM unnest($1::uuid[]) AS wanted (id),"
           "       LATERAL (SELECT * FROM past_launches WHERE task_id = wanted.id"
           "                 ORDER BY cleared_at LIMIT 1000) l"};

static const db_statement_t READ_SESSIONS = {
    .sql = "SELECT s.* FROM unnest($1::uuid[]) AS wanted (id),"
           "       LATERAL (SELECT * FROM sessions WHERE task_id = wanted.id OFFSET 0) s"};

/* A session's latest launch is packed, so the launches come back as this statement's rows. */
static const db_statement_t MEASURE_LAUNCHES = {
    .sql = "SELECT l.task_id, l.cleared_at, l.granted_at, l.finished_at,"
           "       l.answered_at IS NOT NULL AS answered, l.stop_reason = 'end_turn' AS completed,"
           "       (SELECT sum(octet_length(m.text) + coalesce(octet_length(m.tool_call::text), 0))"
           "          FROM transcript m WHERE m.task_id = l.task_id AND m.session_id = l.session_id"
           "           AND m.kind IN ('agent', 'thought', 'tool_call', 'plan')"
           "           AND m.created_at > l.granted_at"
           "           AND m.created_at <= coalesce(l.finished_at, 'infinity')) AS output_bytes"
           "  FROM (SELECT *, row_number() OVER (PARTITION BY task_id ORDER BY cleared_at) AS place"
           "          FROM {rows}) l"
           " WHERE l.place <= 1000 ORDER BY l.task_id, l.cleared_at",
    .row_type = &launch_record__descriptor,
    .only = "task_id session_id cleared_at granted_at answered_at finished_at stop_reason",
};

typedef struct {
    page_t page;
    ActivityList *list;
    db_query_t *past_launches;
    db_query_t *sessions;
} listing_t;

/* It sorts before every id that was made in that millisecond or later. */
static const char *id_at(arena_t *arena, int64_t time_ms)
{
    time_ms = MAX(time_ms, 0);
    return arena_printf(arena, "%08" PRIx64 "-%04" PRIx64 "-0000-0000-000000000000", time_ms >> 16,
                        time_ms & 0xFFFF);
}

/* The rows are in the order of their tasks, here and in add_events. */
static void on_measured(read_t *read)
{
    arena_t *arena = read->call->arena;
    ActivityList *list = ((const listing_t *)read->state)->list;
    ActivityLaunch **launches = db_rows(read->rows, arena, &activity_launch__descriptor);
    size_t row = 0;
    for (size_t i = 0; i < list->n_activities; i++) {
        Activity *activity = list->activities[i];
        for (; row < db_row_count(read->rows) && text_equal(launches[row]->task_id, activity->id);
             row++) {
            launches[row]->task_id = "";
            PROTO_PUSH(arena, activity, launches, launches[row]);
        }
    }
    call_succeed(read->call, list);
}

static void add_events(arena_t *arena, const ActivityList *list, const db_query_t *rows)
{
    ActivityEvent **events = db_rows(rows, arena, &activity_event__descriptor);
    size_t row = 0;
    for (size_t i = 0; i < list->n_activities; i++) {
        Activity *activity = list->activities[i];
        for (; row < db_row_count(rows) && text_equal(events[row]->task_id, activity->id); row++) {
            events[row]->task_id = "";
            PROTO_PUSH(arena, activity, events, events[row]);
        }
    }
}

static void on_details(read_t *read)
{
    arena_t *arena = read->call->arena;
    const listing_t *listing = read->state;
    add_events(arena, listing->list, read->rows);

    size_t count = db_row_count(listing->past_launches);
    LaunchRecord **launches = db_rows(listing->past_launches, arena, &launch_record__descriptor);
    SessionRow **sessions = db_rows(listing->sessions, arena, &session_row__descriptor);
    for (size_t i = 0; i < db_row_count(listing->sessions); i++) {
        launch_add_latest(arena, &launches, &count, session_unpack(arena, sessions[i]));
    }
    if (count == 0) {
        call_succeed(read->call, listing->list);
        return;
    }
    read->rows = db_add_rows(read_batch(read), &MEASURE_LAUNCHES, (const void *)launches, count);
    read_submit(read, on_measured);
}

static void on_tasks(read_t *read)
{
    arena_t *arena = read->call->arena;
    listing_t *listing = read->state;
    ActivityList *list = listing->list = PROTO_NEW(arena, activity_list);
    list->activities = db_rows(read->rows, arena, &activity__descriptor);
    list->n_activities = page_count(&listing->page, read->rows);
    list->next_cursor = page_cursor(arena, PAGE_BY_ID, read->rows, list->n_activities);
    const char **ids = ARENA_ARRAY(arena, const char *, list->n_activities);
    for (size_t i = 0; i < list->n_activities; i++) {
        ids[i] = list->activities[i]->id;
    }
    read_add(read, &DB_BEGIN_SNAPSHOT);
    read->rows = read_add(read, &READ_EVENTS);
    db_bind_ids(read->rows, ids, list->n_activities);
    listing->past_launches = read_add(read, &READ_PAST_LAUNCHES);
    db_bind_ids(listing->past_launches, ids, list->n_activities);
    listing->sessions = read_add(read, &READ_SESSIONS);
    db_bind_ids(listing->sessions, ids, list->n_activities);
    read_add(read, &DB_COMMIT);
    read_submit(read, on_details);
}

static void on_workspace(read_t *read)
{
    arena_t *arena = read->call->arena;
    const ActivityRequest *request = read->call->request;
    const listing_t *listing = read->state;
    read->rows = read_add(read, &READ_TASKS);
    db_bind_id(read->rows,
               text_or(listing->page.after_id, id_at(arena, (request->from_at + 999) / 1000)));
    db_bind_id(read->rows,
               request->to_at ? id_at(arena, (request->to_at + 999) / 1000) : ID_AFTER_ALL);
    db_bind_id(read->rows, text_or(read->workspace_id, ""));
    page_bind_limit(&listing->page, read->rows);
    read_submit(read, on_tasks);
}

void read_activity(read_t *read)
{
    const call_t *call = read->call;
    listing_t *listing = read->state = ARENA_NEW(call->arena, listing_t);
    if (!page_read(read->call, PAGE_BY_ID, MAX_TASKS_IN_PAGE, &listing->page)) {
        return;
    }
    listing->page.limit = MIN(listing->page.limit, MAX_TASKS_IN_PAGE);
    if (((const ActivityRequest *)call->request)->all_workspaces &&
        role_reaches_all_workspaces(call->token->role)) {
        on_workspace(read);
    } else {
        read_in_workspace(read, on_workspace);
    }
}
