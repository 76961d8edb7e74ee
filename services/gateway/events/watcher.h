/* One client's stream, and the text of the events that it is sent. */
#pragma once

#include "common/http/http.h"
#include "common/service/table.h"

#include <sys/queue.h>

/* It lives in its request's arena. */
typedef struct watcher {
    struct events *events;
    http_request_t *stream;
    const Token *token;
    const char *topic; /* the id of the task or workspace that it watches */
    bool of_task;
    LIST_ENTRY(watcher) among_all;
    LIST_ENTRY(watcher) on_topic;
    bool congested; /* it was passed over because its client reads too slowly */

    /* Only for a task's watcher. */
    int64_t sent_seq;
    int64_t sent_revision;
    bool task_owed;
    bool due;
    TAILQ_ENTRY(watcher) among_due;
    struct watcher **seat; /* its place in the read that is under way, if it has one */
} watcher_t;

/* `topics` is a table_new() that these three functions fill and read. */
void topic_join(zhashx_t *topics, watcher_t *watcher);
void topic_leave(zhashx_t *topics, watcher_t *watcher);
/* The others follow by `on_topic`. */
watcher_t *topic_first(zhashx_t *topics, const char *topic);

/* False, and marks it congested, if its stream holds as much as it may. */
bool watcher_has_room(watcher_t *watcher);
void watcher_send(watcher_t *watcher, const char *text);

/* Each appends one event. */
void event_write_entry(buffer_t *text, const Message *entry);
void event_write_task(buffer_t *text, const Task *task);
void event_write_deleted(buffer_t *text, const char *task_id);
