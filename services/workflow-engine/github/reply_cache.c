#include "services/workflow-engine/github/reply_cache.h"

#include "common/base/text.h"
#include "common/service/table.h"

#include <sys/queue.h>

enum {
    /* Roughly what the entry and its place in the table cost besides their text. */
    ENTRY_OVERHEAD_BYTES = 256,
    MAX_ENTRY_BYTES = REPLY_CACHE_MAX_BYTES / 4,
};

typedef struct entry {
    TAILQ_ENTRY(entry) siblings;
    char *url;
    char *etag;
    char *link;
    char *body;
    size_t bytes;
} entry_t;

struct reply_cache {
    zhashx_t *by_url;
    TAILQ_HEAD(, entry) entries; /* least recently used first */
    size_t bytes;
};

static void forget(reply_cache_t *cache, entry_t *entry)
{
    zhashx_delete(cache->by_url, entry->url);
    TAILQ_REMOVE(&cache->entries, entry, siblings);
    cache->bytes -= entry->bytes;
    free(entry->url);
    free(entry->etag);
    free(entry->link);
    free(entry->body);
    free(entry);
}

static void shrink_to(reply_cache_t *cache, size_t bytes)
{
    for (entry_t *entry = TAILQ_FIRST(&cache->entries), *next; entry && cache->bytes > bytes;
         entry = next) {
        next = TAILQ_NEXT(entry, siblings);
        forget(cache, entry);
    }
}

reply_cache_t *reply_cache_new(void)
{
    reply_cache_t *cache = memory_new(sizeof *cache);
    cache->by_url = table_new();
    TAILQ_INIT(&cache->entries);
    return cache;
}

void reply_cache_destroy(reply_cache_t **cache)
{
    if (*cache) {
        shrink_to(*cache, 0);
        zhashx_destroy(&(*cache)->by_url);
        free(*cache);
        *cache = NULL;
    }
}

void reply_cache_put(reply_cache_t *cache, const char *url, const http_reply_t *reply)
{
    entry_t *entry = zhashx_lookup(cache->by_url, url);
    if (entry) {
        forget(cache, entry);
    }
    size_t bytes = ENTRY_OVERHEAD_BYTES + 2 * strlen(url) + strlen(reply->etag) +
                   strlen(reply->link) + reply->body_size;
    if (text_empty(reply->etag) || bytes > MAX_ENTRY_BYTES) {
        return;
    }
    shrink_to(cache, REPLY_CACHE_MAX_BYTES - bytes);
    entry = memory_new(sizeof *entry);
    entry->url = memory_copy_text(url);
    entry->etag = memory_copy_text(reply->etag);
    entry->link = memory_copy_text(reply->link);
    entry->body = memory_copy_text(reply->body);
    entry->bytes = bytes;
    zhashx_insert(cache->by_url, url, entry);
    TAILQ_INSERT_TAIL(&cache->entries, entry, siblings);
    cache->bytes += bytes;
}

const http_reply_t *reply_cache_get(reply_cache_t *cache, arena_t *arena, const char *url)
{
    entry_t *entry = zhashx_lookup(cache->by_url, url);
    if (!entry) {
        return NULL;
    }
    TAILQ_REMOVE(&cache->entries, entry, siblings);
    TAILQ_INSERT_TAIL(&cache->entries, entry, siblings);
    http_reply_t *reply = ARENA_NEW(arena, http_reply_t);
    reply->status = 200;
    reply->etag = arena_text(arena, entry->etag);
    reply->link = arena_text(arena, entry->link);
    reply->body = arena_text(arena, entry->body);
    reply->body_size = strlen(entry->body);
    return reply;
}
