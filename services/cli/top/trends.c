#include "services/cli/top/trends.h"

#include "common/base/buffer.h"
#include "common/service/table.h"

enum {
    LOOKS = 12,
    UNKNOWN = -1
};

typedef struct {
    int64_t depths[LOOKS]; /* oldest first */
} trend_t;

struct trends {
    arena_t *arena;
    zhashx_t *by_key;
};

const char *queue_key(arena_t *arena, const Queue *queue)
{
    return arena_printf(arena, "%s/%s/%s", queue->service, queue->instance, queue->queue);
}

static trends_t empty_trends(void)
{
    return (trends_t){arena_new(), table_new()};
}

static void release(trends_t *trends)
{
    zhashx_destroy(&trends->by_key);
    arena_destroy(&trends->arena);
}

trends_t *trends_new(void)
{
    trends_t *trends = memory_new(sizeof *trends);
    *trends = empty_trends();
    return trends;
}

void trends_destroy(trends_t **trends)
{
    if (*trends) {
        release(*trends);
        free(*trends);
        *trends = NULL;
    }
}

void trends_record(trends_t *trends, const QueueList *list)
{
    trends_t next = empty_trends();
    for (size_t i = 0; i < list->n_queues; i++) {
        const Queue *queue = list->queues[i];
        const char *key = queue_key(next.arena, queue);
        const trend_t *earlier = zhashx_lookup(trends->by_key, key);
        trend_t *trend = ARENA_NEW(next.arena, trend_t);
        for (size_t look = 0; look + 1 < LOOKS; look++) {
            trend->depths[look] = earlier ? earlier->depths[look + 1] : UNKNOWN;
        }
        trend->depths[LOOKS - 1] = queue->status == QUEUE__STATUS__STALE ? UNKNOWN : queue->depth;
        zhashx_update(next.by_key, key, trend);
    }
    release(trends);
    *trends = next;
}

const char *trends_bars(const trends_t *trends, arena_t *arena, const Queue *queue)
{
    static const char *const BARS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const trend_t *trend = zhashx_lookup(trends->by_key, queue_key(arena, queue));
    int64_t greatest = 0;
    for (size_t look = 0; trend && look < LOOKS; look++) {
        greatest = trend->depths[look] > greatest ? trend->depths[look] : greatest;
    }
    buffer_t bars = {0};
    for (size_t look = 0; look < LOOKS; look++) {
        int64_t depth = greatest ? trend->depths[look] : UNKNOWN;
        if (depth > 0) {
            size_t top = COUNT_OF(BARS) - 1;
            buffer_append_text(&bars,
                               BARS[(size_t)((double)depth / (double)greatest * (double)top)]);
        } else {
            buffer_append_text(&bars, depth == 0 ? "." : " ");
        }
    }
    return buffer_finish(&bars, arena);
}
