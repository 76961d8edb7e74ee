/* Refusals. A function that can refuse returns a Problem, or NULL if all is well.
 * A detail is short and lower case, names the kind of object and quotes its name. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

Problem *problem_new(arena_t *arena, int status, const char *code, const char *format, ...)
    PRINTF_LIKE(4) __attribute__((returns_nonnull));
/* 400 `invalid_field`. */
Problem *problem_invalid(arena_t *arena, const char *field, const char *format, ...) PRINTF_LIKE(3)
    __attribute__((returns_nonnull));
/* 404 `not_found`, for the `kind` of object that `field` named. */
Problem *problem_not_found(arena_t *arena, const char *field, const char *kind, const char *name)
    __attribute__((returns_nonnull));
/* Returns the same problem. `hint` is not copied. */
Problem *problem_database_full(arena_t *arena);
Problem *problem_database_refused(arena_t *arena);
Problem *problem_with_hint(Problem *problem, const char *hint);
