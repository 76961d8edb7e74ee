#include "common/workflow-file/inert.h"

#include "common/base/text.h"
#include "common/workflow-file/workflow.h"

#include <stdlib.h>

json_t *inert_load(const Step *step)
{
    json_t *parts = json_loads(step->inert_parts, 0, NULL);
    parts = parts ? parts : json_object();
    if (!json_object_get(parts, "events")) {
        json_object_set_new(parts, "events", json_object());
    }
    return parts;
}

void inert_store(arena_t *arena, Step *step, json_t *parts)
{
    if (json_object_size(json_object_get(parts, "events")) == 0) {
        json_object_del(parts, "events");
    }
    char *text = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
    step->inert_parts = json_object_size(parts) ? arena_text(arena, text) : "";
    free(text);
    json_decref(parts);
}

size_t inert_describe(arena_t *arena, const Step *step, const char ***descriptions)
{
    size_t count = 0;
    *descriptions = NULL;
    json_t *parts = inert_load(step);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(parts, name, value)
    {
        if (!text_equal(name, "events")) {
            ARENA_PUSH(arena, *descriptions, count, arena_printf(arena, "the field %s", name));
        }
    }
    json_object_foreach(json_object_get(parts, "events"), name, value)
    {
        if (!text_in_list(name, TRIGGER_NAMES, TRIGGER_COUNT)) {
            ARENA_PUSH(arena, *descriptions, count, arena_printf(arena, "the trigger %s", name));
            continue;
        }
        for (size_t i = 0; i < json_array_size(value); i++) {
            const char *type = json_string_value(json_object_get(json_array_get(value, i), "type"));
            if (type) {
                const char *reason =
                    text_starts_with(type, "move_") ? " with requires_approval" : "";
                ARENA_PUSH(arena, *descriptions, count,
                           arena_printf(arena, "the action %s%s in %s", type, reason, name));
            }
        }
    }
    json_decref(parts);
    return count;
}

size_t inert_follow_steps(arena_t *arena, Step *step, const Workflow *before, const Workflow *after)
{
    size_t dropped = 0;
    json_t *parts = inert_load(step);
    json_t *events = json_object_get(parts, "events");
    const char *trigger = NULL;
    json_t *actions = NULL;
    void *next = NULL;
    json_object_foreach_safe(events, next, trigger, actions)
    {
        for (size_t i = json_array_size(actions); i-- > 0;) {
            json_t *config = json_object_get(json_array_get(actions, i), "config");
            json_t *position = json_object_get(config, "step_position");
            if (!json_is_integer(position)) {
                continue;
            }
            const Step *target = workflow_step_at(before, json_integer_value(position));
            target = target ? workflow_step(after, target->id) : NULL;
            if (target) {
                json_integer_set(position, target->position);
            } else {
                json_array_remove(actions, i);
                dropped++;
            }
        }
        if (json_array_size(actions) == 0) {
            json_object_del(events, trigger);
        }
    }
    inert_store(arena, step, parts);
    return dropped;
}
