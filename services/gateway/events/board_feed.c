#include "services/gateway/events/board_feed.h"

#include "common/api/task_view.h"
#include "common/base/id.h"
#include "common/service/alarm.h"
#include "services/gateway/reads/task_fetch.h"

enum {
    MAX_TASKS_IN_READ = 256,
    MAX_CHANGES = 20000,
    /* Under a storm, this rest lets a launch's several changes become one event. */
    REST_MS = 25,
    RETRY_MS = 500,
};

typedef struct change {
    STAILQ_ENTRY(change) link;
    char task_id[ID_TEXT_SIZE];
    char workspace_id[ID_TEXT_SIZE];
} change_t;

/* It lives in its batch's arena. */
typedef struct {
    board_feed_t *feed;
    arena_t *arena;
    change_t *changes[MAX_TASKS_IN_READ];
    size_t count;
    task_fetch_t *tasks;
} round_t;

struct board_feed {
    pool_t *pool;
    zhashx_t *topics;
    STAILQ_HEAD(, change) changes; /* not yet read, oldest first */
    zhashx_t *changes_by_task;
    alarm_t *next_round;
    bool reading;
};

void board_feed_reset(watcher_t *watcher)
{
    if (watcher_has_room(watcher)) {
        watcher_send(watcher, "event: reset\ndata: {}\n\n");
    }
}

static void publish(const round_t *round, const change_t *change, const TaskAggregate *task)
{
    buffer_t text = {0};
    if (task) {
        event_write_task(&text, task_view(round->arena, task));
    } else {
        event_write_deleted(&text, change->task_id);
    }
    const char *workspace_id = task ? task->record->workspace_id : change->workspace_id;
    for (watcher_t *watcher = topic_first(round->feed->topics, workspace_id); watcher;
         watcher = LIST_NEXT(watcher, on_topic)) {
        if (watcher_has_room(watcher)) {
            watcher_send(watcher, text.bytes);
        }
    }
    buffer_free(&text);
}

static void on_round_done(void *context, db_outcome_t outcome)
{
    const round_t *round = context;
    board_feed_t *feed = round->feed;
    TaskAggregate **tasks = outcome == DB_OK ? task_fetch_take(round->tasks, round->arena) : NULL;
    for (size_t i = 0; i < round->count; i++) {
        const change_t *change = round->changes[i];
        if (tasks) {
            publish(round, change, tasks[i]);
        } else {
            board_feed_on_revised(feed, change->workspace_id, change->task_id);
        }
    }
    feed->reading = false;
    bool behind = round->count == MAX_TASKS_IN_READ;
    int64_t rest_ms = behind ? 0 : REST_MS;
    alarm_after(feed->next_round, tasks ? rest_ms : RETRY_MS);
}

/* The caller frees it. */
static change_t *take_change(board_feed_t *feed)
{
    change_t *change = STAILQ_FIRST(&feed->changes);
    STAILQ_REMOVE_HEAD(&feed->changes, link);
    zhashx_delete(feed->changes_by_task, change->task_id);
    return change;
}

static void start_round(void *context)
{
    board_feed_t *feed = context;
    if (STAILQ_EMPTY(&feed->changes)) {
        return;
    }
    db_batch_t *batch = db_batch_new();
    round_t *round = ARENA_NEW(db_batch_arena(batch), round_t);
    round->feed = feed;
    round->arena = db_batch_arena(batch);
    const char *task_ids[MAX_TASKS_IN_READ];
    for (; round->count < MAX_TASKS_IN_READ && !STAILQ_EMPTY(&feed->changes); round->count++) {
        change_t *change = take_change(feed);
        round->changes[round->count] = arena_copy(round->arena, change, sizeof *change);
        task_ids[round->count] = round->changes[round->count]->task_id;
        free(change);
    }
    db_add(batch, &DB_BEGIN_SNAPSHOT);
    round->tasks = task_fetch_add(batch, task_ids, round->count);
    db_add(batch, &DB_COMMIT);
    feed->reading = true;
    db_submit(pool_pick(feed->pool), &batch, on_round_done, round);
}

static void drop_changes(board_feed_t *feed)
{
    while (!STAILQ_EMPTY(&feed->changes)) {
        free(take_change(feed));
    }
}

static void reset_everyone(board_feed_t *feed)
{
    for (void *topic = zhashx_first(feed->topics); topic; topic = zhashx_next(feed->topics)) {
        for (watcher_t *watcher = topic_first(feed->topics, zhashx_cursor(feed->topics)); watcher;
             watcher = LIST_NEXT(watcher, on_topic)) {
            board_feed_reset(watcher);
        }
    }
}

void board_feed_on_revised(board_feed_t *feed, const char *workspace_id, const char *task_id)
{
    if (!topic_first(feed->topics, workspace_id) || zhashx_lookup(feed->changes_by_task, task_id)) {
        return;
    }
    if (zhashx_size(feed->changes_by_task) >= MAX_CHANGES) {
        drop_changes(feed);
        reset_everyone(feed);
    }
    change_t *change = memory_new(sizeof *change);
    snprintf(change->task_id, sizeof change->task_id, "%s", task_id);
    snprintf(change->workspace_id, sizeof change->workspace_id, "%s", workspace_id);
    STAILQ_INSERT_TAIL(&feed->changes, change, link);
    zhashx_insert(feed->changes_by_task, change->task_id, change);
    if (!feed->reading && !alarm_is_set(feed->next_round)) {
        alarm_soon(feed->next_round);
    }
}

board_feed_t *board_feed_new(struct event_base *loop, pool_t *pool)
{
    board_feed_t *feed = memory_new(sizeof *feed);
    feed->pool = pool;
    feed->topics = table_new();
    STAILQ_INIT(&feed->changes);
    feed->changes_by_task = table_new();
    feed->next_round = alarm_new(loop, start_round, feed);
    return feed;
}

void board_feed_destroy(board_feed_t **feed)
{
    if (*feed) {
        drop_changes(*feed);
        zhashx_destroy(&(*feed)->changes_by_task);
        zhashx_destroy(&(*feed)->topics);
        alarm_destroy(&(*feed)->next_round);
        free(*feed);
        *feed = NULL;
    }
}

void board_feed_join(board_feed_t *feed, watcher_t *watcher)
{
    topic_join(feed->topics, watcher);
    board_feed_reset(watcher);
}

void board_feed_leave(board_feed_t *feed, watcher_t *watcher)
{
    topic_leave(feed->topics, watcher);
}
