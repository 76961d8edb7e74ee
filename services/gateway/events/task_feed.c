#include "services/gateway/events/task_feed.h"

#include "common/api/task_view.h"
#include "common/service/alarm.h"
#include "services/gateway/reads/entry_size.h"
#include "services/gateway/reads/task_fetch.h"

#include <inttypes.h>

enum {
    MAX_WATCHERS_IN_READ = 256,
    RETRY_MS = 500
};

/* For each range, a task and the seq to start after: some hundred entries, or 128 KiB of them. */
static const db_statement_t READ_ENTRIES = {
    .sql = "SELECT range.number, entry.*"
           "  FROM unnest($1::uuid[], $2::text[]::bigint[])"
           "           WITH ORDINALITY AS range (task, after, number),"
           "       LATERAL (SELECT *, sum(" ENTRY_SIZE_SQL ") OVER (ORDER BY seq)"
           "                          - " ENTRY_SIZE_SQL " AS bytes_before"
           "                  FROM transcript WHERE task_id = range.task AND seq > range.after"
           "                 ORDER BY seq LIMIT 500) AS entry"
           " WHERE bytes_before < 131072 ORDER BY range.number, entry.seq",
};

/* One row for each range: its task's revision, NULL if the task is gone, and its last seq. */
static const db_statement_t READ_PROGRESS = {
    .sql = "SELECT (SELECT revision FROM tasks WHERE id = range.task AND deleted_at IS NULL),"
           "       (SELECT max(seq) FROM transcript WHERE task_id = range.task)"
           "  FROM unnest($1::uuid[]) WITH ORDINALITY AS range (task, number) ORDER BY number",
};

/* What the watchers at one place in one transcript are sent. */
typedef struct {
    const char *task_id;
    int64_t seq; /* before the read, where they are; after it, where `entries` takes them */
    bool task_owed;
    int64_t revision;
    int64_t last_seq;
    buffer_t entries;
    buffer_t task;
} range_t;

/* It lives in its batch's arena. */
typedef struct {
    task_feed_t *feed;
    arena_t *arena;
    watcher_t *watchers[MAX_WATCHERS_IN_READ]; /* NULL where one has left meanwhile */
    range_t *range_of[MAX_WATCHERS_IN_READ];
    size_t watcher_count;
    range_t **ranges;
    size_t range_count;
    db_query_t *entries;
    db_query_t *progress;
    task_fetch_t *tasks;
} round_t;

struct task_feed {
    pool_t *pool;
    zhashx_t *topics;
    TAILQ_HEAD(, watcher) due;
    alarm_t *next_round;
    bool reading;
};

static void make_due(task_feed_t *feed, watcher_t *watcher)
{
    if (!watcher->due) {
        watcher->due = true;
        TAILQ_INSERT_TAIL(&feed->due, watcher, among_due);
    }
}

void task_feed_refresh(task_feed_t *feed, watcher_t *watcher)
{
    make_due(feed, watcher);
    if (!feed->reading && !alarm_is_set(feed->next_round)) {
        alarm_soon(feed->next_round);
    }
}

static void fill_ranges(round_t *round)
{
    for (size_t row = 0; row < db_row_count(round->entries); row++) {
        range_t *range = round->ranges[db_integer(round->entries, row, 0) - 1];
        const Message *entry = db_row(round->entries, row, round->arena, &message__descriptor);
        event_write_entry(&range->entries, entry);
        range->seq = entry->seq;
    }
    TaskAggregate **next_task = task_fetch_take(round->tasks, round->arena);
    for (size_t i = 0; i < round->range_count; i++) {
        range_t *range = round->ranges[i];
        range->revision = db_integer(round->progress, i, 0);
        range->last_seq = db_integer(round->progress, i, 1);
        const TaskAggregate *task = range->task_owed ? *next_task++ : NULL;
        if (range->revision == 0) {
            event_write_deleted(&range->task, range->task_id);
        } else if (task) {
            event_write_task(&range->task, task_view(round->arena, task));
        }
    }
}

/* The task goes out only after every entry of its snapshot: whoever sees that it has settled has
 * all of its output. */
static void serve(task_feed_t *feed, watcher_t *watcher, const range_t *range)
{
    watcher_send(watcher, buffer_text(&range->entries));
    watcher->sent_seq = range->seq;
    bool revised = range->revision > watcher->sent_revision;
    if (range->revision == 0) {
        watcher_send(watcher, buffer_text(&range->task));
        http_stream_end(watcher->stream);
    } else if (range->seq < range->last_seq) {
        make_due(feed, watcher);
    } else if (revised && range->task.size) {
        watcher_send(watcher, buffer_text(&range->task));
        watcher->sent_revision = range->revision;
    } else if (revised) {
        watcher->task_owed = true;
        make_due(feed, watcher);
    }
}

static void on_round_done(void *context, db_outcome_t outcome)
{
    round_t *round = context;
    task_feed_t *feed = round->feed;
    if (outcome == DB_OK) {
        fill_ranges(round);
    }
    for (size_t i = 0; i < round->watcher_count; i++) {
        watcher_t *watcher = round->watchers[i];
        if (!watcher) {
            continue;
        }
        watcher->seat = NULL;
        if (outcome == DB_OK) {
            serve(feed, watcher, round->range_of[i]);
        } else {
            make_due(feed, watcher);
        }
    }
    for (size_t i = 0; i < round->range_count; i++) {
        buffer_free(&round->ranges[i]->entries);
        buffer_free(&round->ranges[i]->task);
    }
    feed->reading = false;
    if (!TAILQ_EMPTY(&feed->due)) {
        alarm_after(feed->next_round, outcome == DB_OK ? 0 : RETRY_MS);
    }
}

static void seat_watcher(round_t *round, watcher_t *watcher)
{
    range_t *range = NULL;
    for (size_t i = 0; i < round->range_count && !range; i++) {
        if (round->ranges[i]->seq == watcher->sent_seq &&
            strcmp(round->ranges[i]->task_id, watcher->topic) == 0) {
            range = round->ranges[i];
        }
    }
    if (!range) {
        range = ARENA_NEW(round->arena, range_t);
        range->task_id = arena_text(round->arena, watcher->topic);
        range->seq = watcher->sent_seq;
        ARENA_PUSH(round->arena, round->ranges, round->range_count, range);
    }
    range->task_owed |= watcher->task_owed;
    watcher->task_owed = false;
    round->range_of[round->watcher_count] = range;
    watcher->seat = &round->watchers[round->watcher_count++];
    *watcher->seat = watcher;
}

static void add_statements(round_t *round, db_batch_t *batch)
{
    size_t count = round->range_count;
    const char **task_ids = ARENA_ARRAY(round->arena, const char *, count);
    const char **seqs = ARENA_ARRAY(round->arena, const char *, count);
    const char **owed_ids = ARENA_ARRAY(round->arena, const char *, count);
    size_t owed_count = 0;
    for (size_t i = 0; i < count; i++) {
        const range_t *range = round->ranges[i];
        task_ids[i] = range->task_id;
        seqs[i] = arena_printf(round->arena, "%" PRId64, range->seq);
        if (range->task_owed) {
            owed_ids[owed_count++] = range->task_id;
        }
    }
    db_add(batch, &DB_BEGIN_SNAPSHOT);
    round->entries = db_add(batch, &READ_ENTRIES);
    db_bind_ids(round->entries, task_ids, count);
    db_bind_texts(round->entries, seqs, count);
    round->progress = db_add(batch, &READ_PROGRESS);
    db_bind_ids(round->progress, task_ids, count);
    round->tasks = task_fetch_add(batch, owed_ids, owed_count);
    db_add(batch, &DB_COMMIT);
}

/* The next due watcher that can take more. The others are refreshed when their streams drain. */
static watcher_t *take_due(task_feed_t *feed)
{
    while (!TAILQ_EMPTY(&feed->due)) {
        watcher_t *watcher = TAILQ_FIRST(&feed->due);
        TAILQ_REMOVE(&feed->due, watcher, among_due);
        watcher->due = false;
        if (watcher_has_room(watcher)) {
            return watcher;
        }
    }
    return NULL;
}

static void start_round(void *context)
{
    task_feed_t *feed = context;
    watcher_t *watcher = take_due(feed);
    if (!watcher) {
        return;
    }
    db_batch_t *batch = db_batch_new();
    round_t *round = ARENA_NEW(db_batch_arena(batch), round_t);
    round->feed = feed;
    round->arena = db_batch_arena(batch);
    while (watcher) {
        seat_watcher(round, watcher);
        watcher = round->watcher_count < MAX_WATCHERS_IN_READ ? take_due(feed) : NULL;
    }
    add_statements(round, batch);
    feed->reading = true;
    db_submit(pool_pick(feed->pool), &batch, on_round_done, round);
}

task_feed_t *task_feed_new(struct event_base *loop, pool_t *pool)
{
    task_feed_t *feed = memory_new(sizeof *feed);
    feed->pool = pool;
    feed->topics = table_new();
    TAILQ_INIT(&feed->due);
    feed->next_round = alarm_new(loop, start_round, feed);
    return feed;
}

void task_feed_destroy(task_feed_t **feed)
{
    if (*feed) {
        zhashx_destroy(&(*feed)->topics);
        alarm_destroy(&(*feed)->next_round);
        free(*feed);
        *feed = NULL;
    }
}

void task_feed_join(task_feed_t *feed, watcher_t *watcher)
{
    topic_join(feed->topics, watcher);
    watcher->task_owed = true;
    task_feed_refresh(feed, watcher);
}

void task_feed_leave(task_feed_t *feed, watcher_t *watcher)
{
    topic_leave(feed->topics, watcher);
    if (watcher->due) {
        TAILQ_REMOVE(&feed->due, watcher, among_due);
    }
    if (watcher->seat) {
        *watcher->seat = NULL;
    }
}

void task_feed_on_changed(task_feed_t *feed, const char *task_id, bool revised)
{
    for (watcher_t *watcher = topic_first(feed->topics, task_id); watcher;
         watcher = LIST_NEXT(watcher, on_topic)) {
        watcher->task_owed |= revised;
        task_feed_refresh(feed, watcher);
    }
}
