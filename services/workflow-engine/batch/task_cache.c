#include "services/workflow-engine/batch/task_cache.h"

#include "common/base/proto.h"
#include "common/service/table.h"

enum {
    MAX_BYTES = 48 << 20
};

typedef struct {
    size_t size;
    uint8_t bytes[];
} packed_task_t;

struct task_cache {
    zhashx_t *tasks;
    size_t bytes;
};

static void free_packed(void **packed)
{
    free(*packed);
    *packed = NULL;
}

task_cache_t *task_cache_new(void)
{
    task_cache_t *cache = memory_new(sizeof *cache);
    cache->tasks = table_new();
    zhashx_set_destructor(cache->tasks, free_packed);
    return cache;
}

void task_cache_destroy(task_cache_t **cache)
{
    if (*cache) {
        zhashx_destroy(&(*cache)->tasks);
        free(*cache);
        *cache = NULL;
    }
}

TaskAggregate *task_cache_get(const task_cache_t *cache, arena_t *arena, const char *task_id)
{
    packed_task_t *packed = zhashx_lookup(cache->tasks, task_id);
    return packed ? proto_unpack(arena, &task_aggregate__descriptor,
                                 (ProtobufCBinaryData){packed->size, packed->bytes})
                  : NULL;
}

void task_cache_forget(task_cache_t *cache, const char *task_id)
{
    const packed_task_t *packed = zhashx_lookup(cache->tasks, task_id);
    if (packed) {
        cache->bytes -= packed->size;
        zhashx_delete(cache->tasks, task_id);
    }
}

void task_cache_put(task_cache_t *cache, const TaskAggregate *task)
{
    task_cache_forget(cache, task->record->id);
    size_t size = task_aggregate__get_packed_size(task);
    /* Starting again also sheds the tasks that other engines have taken over. */
    if (cache->bytes + size > MAX_BYTES) {
        zhashx_purge(cache->tasks);
        cache->bytes = 0;
    }
    packed_task_t *packed = memory_resize(NULL, sizeof *packed + size);
    packed->size = task_aggregate__pack(task, packed->bytes);
    zhashx_insert(cache->tasks, task->record->id, packed);
    cache->bytes += size;
}
