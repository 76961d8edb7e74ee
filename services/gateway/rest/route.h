/* From a method and a path to an operation. */
#pragma once

#include "common/api/operations.h"
#include "common/http/http.h"

typedef struct {
    const operation_t *operation; /* NULL if there is none */
    http_pair_t *captures;        /* the path's fields, still percent-encoded */
    size_t capture_count;
    const char *allowed; /* without an operation: the methods that the path has, or "" */
} route_t;

/* `path` is what follows API_PREFIX. */
route_t route_find(arena_t *arena, const char *method, const char *path);
