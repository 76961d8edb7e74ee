#include "services/workflow-engine/waiting_line.h"

#include "common/base/id.h"
#include "common/service/table.h"

enum {
    MAX_ENTRIES = 100000,
    KEY_SIZE = 2 * ID_TEXT_SIZE + 16
};

typedef struct {
    int32_t priority;
    int64_t queued_at;
    char task_id[ID_TEXT_SIZE];
} entry_t;

/* A binary heap whose root goes first. */
typedef struct {
    entry_t *entries;
    size_t count;
    size_t capacity;
} heap_t;

struct waiting_line {
    zhashx_t *heaps; /* by launcher id */
    zhashx_t *members;
};

static bool precedes(const entry_t *left, const entry_t *right)
{
    return left->priority != right->priority ? left->priority > right->priority
                                             : left->queued_at < right->queued_at;
}

static void heap_push(heap_t *heap, const entry_t *entry)
{
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 16;
        heap->entries = memory_resize(heap->entries, heap->capacity * sizeof *entry);
    }
    size_t at = heap->count++;
    for (; at && precedes(entry, &heap->entries[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->entries[at] = heap->entries[(at - 1) / 2];
    }
    heap->entries[at] = *entry;
}

static entry_t heap_pop(heap_t *heap)
{
    entry_t first = heap->entries[0];
    entry_t last = heap->entries[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && precedes(&heap->entries[child + 1], &heap->entries[child])) {
            child++;
        }
        if (!precedes(&heap->entries[child], &last)) {
            break;
        }
        heap->entries[at] = heap->entries[child];
        at = child;
    }
    heap->entries[at] = last;
    return first;
}

static void heap_destroy(void **heap)
{
    free(((heap_t *)*heap)->entries);
    free(*heap);
    *heap = NULL;
}

/* A task whose priority or launcher changes gets a second entry, in its new place. */
static void member_key(char key[KEY_SIZE], const entry_t *entry, const char *launcher_id)
{
    snprintf(key, KEY_SIZE, "%s%d%s", entry->task_id, entry->priority, launcher_id);
}

waiting_line_t *waiting_line_new(void)
{
    waiting_line_t *line = memory_new(sizeof *line);
    line->heaps = table_new();
    zhashx_set_destructor(line->heaps, heap_destroy);
    line->members = table_new();
    return line;
}

void waiting_line_destroy(waiting_line_t **line)
{
    if (*line) {
        zhashx_destroy(&(*line)->heaps);
        zhashx_destroy(&(*line)->members);
        free(*line);
        *line = NULL;
    }
}

void waiting_line_add(waiting_line_t *line, const TaskRecord *task)
{
    entry_t entry = {.priority = task->priority, .queued_at = task->queued_at};
    snprintf(entry.task_id, sizeof entry.task_id, "%s", task->id);
    char key[KEY_SIZE];
    member_key(key, &entry, task->launcher_id);
    if (zhashx_size(line->members) >= MAX_ENTRIES || zhashx_insert(line->members, key, line) != 0) {
        return;
    }
    heap_t *heap = zhashx_lookup(line->heaps, task->launcher_id);
    if (!heap) {
        heap = memory_new(sizeof *heap);
        zhashx_insert(line->heaps, task->launcher_id, heap);
    }
    heap_push(heap, &entry);
}

static heap_t *occupied_heap(const waiting_line_t *line, const char *launcher_id)
{
    heap_t *heap = zhashx_lookup(line->heaps, launcher_id);
    return heap && heap->count ? heap : NULL;
}

const char *waiting_line_take(waiting_line_t *line, arena_t *arena, const char *launcher_id)
{
    heap_t *heap = occupied_heap(line, launcher_id);
    heap_t *unbound = occupied_heap(line, "");
    if (unbound && (!heap || precedes(unbound->entries, heap->entries))) {
        heap = unbound;
        launcher_id = "";
    }
    if (!heap) {
        return NULL;
    }
    entry_t entry = heap_pop(heap);
    char key[KEY_SIZE];
    member_key(key, &entry, launcher_id);
    zhashx_delete(line->members, key);
    return arena_text(arena, entry.task_id);
}

size_t waiting_line_length(const waiting_line_t *line, const char *launcher_id)
{
    const heap_t *heap = occupied_heap(line, launcher_id);
    return heap ? heap->count : 0;
}

int64_t waiting_line_head_time(const waiting_line_t *line, const char *launcher_id)
{
    const heap_t *heap = occupied_heap(line, launcher_id);
    return heap ? heap->entries[0].queued_at : 0;
}
