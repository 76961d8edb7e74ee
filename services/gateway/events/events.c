#include "services/gateway/events/events.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/quota.h"
#include "services/gateway/events/board_feed.h"
#include "services/gateway/events/task_feed.h"
#include "services/gateway/reads/task_reads.h"

enum {
    MAX_WATCHERS = 10000,
    PATROL_MS = 5000,
    PATROLS_PER_KEEP_ALIVE = 3
};

/* Those of the ids that have no row come back with an empty role. */
static const db_statement_t READ_TOKENS = {
    .sql = "SELECT wanted.id, (SELECT role FROM tokens WHERE id = wanted.id) AS role"
           "  FROM (SELECT DISTINCT unnest($1::uuid[]) AS id) AS wanted",
};

struct events {
    pool_t *pool;
    task_feed_t *tasks;
    board_feed_t *boards;
    LIST_HEAD(, watcher) watchers;
    size_t watcher_count;
    quota_t *streams;
    alarm_t *patrol; /* set only while there are watchers */
    int64_t patrol_count;
    db_query_t *token_check; /* under way */
    bool token_check_owed;
};

static void check_tokens(events_t *events);

static void end_streams_of_changed_tokens(events_t *events)
{
    arena_t *arena = arena_new();
    zhashx_t *tokens = table_new();
    for (size_t row = 0; row < db_row_count(events->token_check); row++) {
        Token *token = db_row(events->token_check, row, arena, &token__descriptor);
        zhashx_insert(tokens, token->id, token);
    }
    watcher_t *watcher = NULL;
    LIST_FOREACH(watcher, &events->watchers, among_all)
    {
        const Token *current = zhashx_lookup(tokens, watcher->token->id);
        if (current && current->role != watcher->token->role) {
            http_stream_end(watcher->stream);
        }
    }
    zhashx_destroy(&tokens);
    arena_destroy(&arena);
}

static void on_tokens_checked(void *context, db_outcome_t outcome)
{
    events_t *events = context;
    if (outcome == DB_OK) {
        end_streams_of_changed_tokens(events);
    }
    events->token_check = NULL;
    if (events->token_check_owed) {
        check_tokens(events);
    }
}

static void check_tokens(events_t *events)
{
    events->token_check_owed = events->token_check != NULL;
    if (events->token_check_owed) {
        return;
    }
    arena_t *arena = arena_new();
    const char **ids = NULL;
    size_t count = 0;
    watcher_t *watcher = NULL;
    LIST_FOREACH(watcher, &events->watchers, among_all)
    {
        if (!text_empty(watcher->token->id)) {
            ARENA_PUSH(arena, ids, count, watcher->token->id);
        }
    }
    if (count) {
        db_batch_t *batch = db_batch_new();
        events->token_check = db_add(batch, &READ_TOKENS);
        db_bind_ids(events->token_check, ids, count);
        db_submit(pool_pick(events->pool), &batch, on_tokens_checked, events);
    }
    arena_destroy(&arena);
}

/* The backstop for lost hints. Keep-alives hold proxies open and find clients that vanished. */
static void patrol(void *context)
{
    events_t *events = context;
    bool keep_alive = ++events->patrol_count % PATROLS_PER_KEEP_ALIVE == 0;
    watcher_t *watcher = NULL;
    LIST_FOREACH(watcher, &events->watchers, among_all)
    {
        if (watcher->of_task) {
            task_feed_refresh(events->tasks, watcher);
        }
        if (keep_alive && http_stream_backlog(watcher->stream) == 0) {
            watcher_send(watcher, ": keep-alive\n\n");
        }
    }
    check_tokens(events);
}

static void catch_up(watcher_t *watcher)
{
    if (watcher->of_task) {
        task_feed_refresh(watcher->events->tasks, watcher);
    } else {
        board_feed_reset(watcher);
    }
}

static void on_drained(void *context)
{
    watcher_t *watcher = context;
    if (watcher->congested) {
        watcher->congested = false;
        catch_up(watcher);
    }
}

static const char *share_of(const watcher_t *watcher)
{
    return text_or(watcher->token->workspace_id, "");
}

static void on_closed(void *context)
{
    watcher_t *watcher = context;
    events_t *events = watcher->events;
    if (watcher->of_task) {
        task_feed_leave(events->tasks, watcher);
    } else {
        board_feed_leave(events->boards, watcher);
    }
    LIST_REMOVE(watcher, among_all);
    quota_give_back(events->streams, share_of(watcher), 1);
    if (--events->watcher_count == 0) {
        alarm_stop(events->patrol);
    }
}

static void begin_watching(read_t *read, const char *topic)
{
    watcher_t *watcher = read->state;
    events_t *events = watcher->events;
    if (!quota_take(events->streams, share_of(watcher), 1)) {
        call_fail(read->call, quota_problem(read->call->arena, "event streams open"));
        return;
    }
    watcher->topic = topic;
    LIST_INSERT_HEAD(&events->watchers, watcher, among_all);
    if (events->watcher_count++ == 0) {
        alarm_every(events->patrol, PATROL_MS);
    }
    http_stream_open(watcher->stream, "text/event-stream",
                     (http_stream_handlers_t){on_drained, on_closed, watcher});
    if (watcher->of_task) {
        task_feed_join(events->tasks, watcher);
    } else {
        board_feed_join(events->boards, watcher);
    }
}

static void on_workspace(read_t *read)
{
    begin_watching(read, read->workspace_id);
}

static void on_task(read_t *read)
{
    const TaskAggregate *task = task_reads_take(read);
    if (task) {
        begin_watching(read, task->record->id);
    }
}

void events_open(events_t *events, call_t *call, http_request_t *request)
{
    const WatchRequest *wanted = call->request;
    read_t *read = read_new(call);
    watcher_t *watcher = read->state = ARENA_NEW(call->arena, watcher_t);
    *watcher = (watcher_t){.events = events,
                           .stream = request,
                           .token = call->token,
                           .of_task = !text_empty(wanted->task_id),
                           .sent_seq = wanted->after};
    /* A client that reconnects repeats its first URL, so the header is the newer of the two. */
    const char *last_id = http_header(request, "Last-Event-ID");
    if (!text_empty(last_id) && !text_to_integer(last_id, &watcher->sent_seq)) {
        call_fail(call, problem_invalid(call->arena, "Last-Event-ID",
                                        "Last-Event-ID must be the id of an event"));
    } else if (watcher->sent_seq < 0) {
        call_fail(call, problem_invalid(call->arena, "after", "\"after\" cannot be negative"));
    } else if (watcher->of_task) {
        task_reads_begin(read);
        read_add(read, &DB_COMMIT);
        read_submit(read, on_task);
    } else {
        read_in_workspace(read, on_workspace);
    }
}

void events_on_task_changed(events_t *events, const char *workspace_id, const char *task_id,
                            bool revised)
{
    task_feed_on_changed(events->tasks, task_id, revised);
    if (revised) {
        board_feed_on_revised(events->boards, workspace_id, task_id);
    }
}

void events_on_catalog_changed(events_t *events)
{
    check_tokens(events);
}

void events_on_hints_lost(events_t *events)
{
    watcher_t *watcher = NULL;
    LIST_FOREACH(watcher, &events->watchers, among_all)
    {
        catch_up(watcher);
    }
    check_tokens(events);
}

events_t *events_new(const service_t *service, pool_t *pool)
{
    events_t *events = memory_new(sizeof *events);
    events->pool = pool;
    events->streams = quota_new(MAX_WATCHERS);
    events->tasks = task_feed_new(service->loop, pool);
    events->boards = board_feed_new(service->loop, pool);
    events->patrol = alarm_new(service->loop, patrol, events);
    return events;
}

void events_destroy(events_t **events)
{
    if (*events) {
        task_feed_destroy(&(*events)->tasks);
        board_feed_destroy(&(*events)->boards);
        alarm_destroy(&(*events)->patrol);
        quota_destroy(&(*events)->streams);
        free(*events);
        *events = NULL;
    }
}
