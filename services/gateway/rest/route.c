#include "services/gateway/rest/route.h"

#include "common/base/text.h"

#include <string.h>

/* With a route, it also records the fields that the path fills. */
static bool matches(arena_t *arena, const char *pattern, const char *path, route_t *route)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++) {
                return false;
            }
            continue;
        }
        size_t name_size = strcspn(++pattern, "}");
        size_t value_size = strcspn(path, "/");
        if (value_size == 0) {
            return false;
        }
        if (route) {
            http_pair_t capture = {arena_copy(arena, pattern, name_size),
                                   arena_copy(arena, path, value_size)};
            ARENA_PUSH(arena, route->captures, route->capture_count, capture);
        }
        pattern += name_size + 1;
        path += value_size;
    }
    return text_empty(path) || text_equal(path, "/");
}

route_t route_find(arena_t *arena, const char *method, const char *path)
{
    route_t route = {.allowed = ""};
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        if (!matches(arena, operation->path, path, NULL)) {
            continue;
        }
        if (text_equal(operation->method, method)) {
            matches(arena, operation->path, path, &route);
            route.operation = operation;
            break;
        }
        route.allowed = arena_printf(arena, "%s%s%s", route.allowed, *route.allowed ? ", " : "",
                                     operation->method);
    }
    return route;
}
