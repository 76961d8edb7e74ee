#include "services/gateway/events/watcher.h"

#include "common/json/transcoder.h"

#include <inttypes.h>

enum {
    MAX_BACKLOG_BYTES = 256 << 10
};

typedef LIST_HEAD(topic, watcher) topic_t;

void topic_join(zhashx_t *topics, watcher_t *watcher)
{
    topic_t *topic = zhashx_lookup(topics, watcher->topic);
    if (!topic) {
        topic = memory_new(sizeof *topic);
        zhashx_insert(topics, watcher->topic, topic);
    }
    LIST_INSERT_HEAD(topic, watcher, on_topic);
}

void topic_leave(zhashx_t *topics, watcher_t *watcher)
{
    topic_t *topic = zhashx_lookup(topics, watcher->topic);
    LIST_REMOVE(watcher, on_topic);
    if (LIST_EMPTY(topic)) {
        zhashx_delete(topics, watcher->topic);
        free(topic);
    }
}

watcher_t *topic_first(zhashx_t *topics, const char *topic_id)
{
    const topic_t *topic = zhashx_size(topics) ? zhashx_lookup(topics, topic_id) : NULL;
    return topic ? LIST_FIRST(topic) : NULL;
}

bool watcher_has_room(watcher_t *watcher)
{
    watcher->congested |= http_stream_backlog(watcher->stream) >= MAX_BACKLOG_BYTES;
    return !watcher->congested;
}

void watcher_send(watcher_t *watcher, const char *text)
{
    http_stream_write(watcher->stream, text, strlen(text));
}

/* Compact JSON has no line breaks, so users' text cannot start a field or an event. */
static void write_data(buffer_t *text, const void *message)
{
    buffer_append_text(text, "data: ");
    transcode_write(text, message);
    buffer_append_text(text, "\n\n");
}

void event_write_entry(buffer_t *text, const Message *entry)
{
    buffer_printf(text, "event: message\nid: %" PRId64 "\n", entry->seq);
    write_data(text, entry);
}

void event_write_task(buffer_t *text, const Task *task)
{
    buffer_append_text(text, "event: task\n");
    write_data(text, task);
}

void event_write_deleted(buffer_t *text, const char *task_id)
{
    buffer_append_text(text, "event: deleted\ndata: {\"id\":");
    transcode_write_text(text, task_id);
    buffer_append_text(text, "}\n\n");
}
