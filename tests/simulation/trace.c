/* One line for each thing that happens, when a single seed is replayed. */
#include "common/json/transcoder.h"
#include "tests/simulation/platform/nodes.h"

#include <stdio.h>
#include <stdlib.h>

void trace(const char *format, ...)
{
    if (!simulation.traces) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    printf("%10.6f %-12s %s\n", (double)simulation.now_us / 1e6,
           simulation.node ? simulation.node->machine->name : "",
           arena_vprintf(simulation.arena, format, arguments));
    va_end(arguments);
}

static bool says_nothing(const json_t *value)
{
    return json_is_false(value) || (json_is_integer(value) && json_integer_value(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0);
}

static void prune(json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        prune(json_array_get(json, i));
    }
    for (void *at = json_object_iter(json), *next = NULL; at; at = next) {
        next = json_object_iter_next(json, at);
        if (says_nothing(json_object_iter_value(at))) {
            json_object_del(json, json_object_iter_key(at));
        } else {
            prune(json_object_iter_value(at));
        }
    }
}

void trace_message(const char *heading, const void *message)
{
    if (!simulation.traces) {
        return;
    }
    buffer_t whole = {0};
    transcode_write(&whole, message);
    json_t *json = json_loadb((const char *)whole.bytes, whole.size, 0, NULL);
    prune(json);
    char *text = json_dumps(json, JSON_COMPACT);
    trace("%s %s", heading, text);
    free(text);
    json_decref(json);
    buffer_free(&whole);
}
