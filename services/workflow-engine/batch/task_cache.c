#include "services/workflow-engine/batch/task_cache.h"

#include "common/base/proto.h"
#include "common/service/table.h"

#include <sys/queue.h>

enum {
    MAX_BYTES = 64 << 20,
    USUAL_TASK_BYTES = 1980,
};

typedef struct entry {
    arena_t *arena;
    TaskAggregate *task;
    SLIST_ENTRY(entry) link; /* among the retired */
} entry_t;

struct task_cache {
    zhashx_t *entries;
    SLIST_HEAD(, entry) retired;
    size_t bytes;
};

static void free_entry(const entry_t *entry)
{
    arena_t *arena = entry->arena;
    arena_destroy(&arena);
}

static void empty(task_cache_t *cache)
{
    for (entry_t *entry = zhashx_first(cache->entries); entry;
         entry = zhashx_next(cache->entries)) {
        free_entry(entry);
    }
    zhashx_purge(cache->entries);
    cache->bytes = 0;
}

task_cache_t *task_cache_new(void)
{
    task_cache_t *cache = memory_new(sizeof *cache);
    cache->entries = table_new();
    return cache;
}

void task_cache_destroy(task_cache_t **cache)
{
    if (*cache) {
        task_cache_tidy(*cache);
        empty(*cache);
        zhashx_destroy(&(*cache)->entries);
        free(*cache);
        *cache = NULL;
    }
}

TaskAggregate *task_cache_get(const task_cache_t *cache, const char *task_id)
{
    const entry_t *entry = zhashx_lookup(cache->entries, task_id);
    return entry ? entry->task : NULL;
}

/* False if there was none. */
static bool retire(task_cache_t *cache, const char *task_id)
{
    entry_t *entry = zhashx_lookup(cache->entries, task_id);
    if (entry) {
        cache->bytes -= arena_size(entry->arena);
        SLIST_INSERT_HEAD(&cache->retired, entry, link);
    }
    return entry != NULL;
}

void task_cache_forget(task_cache_t *cache, const char *task_id)
{
    if (retire(cache, task_id)) {
        zhashx_delete(cache->entries, task_id);
    }
}

void task_cache_put(task_cache_t *cache, const TaskAggregate *task)
{
    arena_t *arena = arena_new_sized(USUAL_TASK_BYTES);
    entry_t *entry = ARENA_NEW(arena, entry_t);
    entry->arena = arena;
    entry->task = proto_copy(arena, task);
    retire(cache, task->record->id);
    zhashx_update(cache->entries, task->record->id, entry);
    cache->bytes += arena_size(arena);
}

void task_cache_tidy(task_cache_t *cache)
{
    while (!SLIST_EMPTY(&cache->retired)) {
        const entry_t *entry = SLIST_FIRST(&cache->retired);
        SLIST_REMOVE_HEAD(&cache->retired, link);
        free_entry(entry);
    }
    /* Starting again also sheds the tasks that other engines have taken over. */
    if (cache->bytes > MAX_BYTES) {
        empty(cache);
    }
}
