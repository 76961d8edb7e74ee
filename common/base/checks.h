/* Checks on one field of a request. Each gives a problem that names the field, or NULL. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

enum {
    MAX_NAME_BYTES = 100,
    MAX_URL_BYTES = 2048
};

/* Of a name that is already trimmed. */
Problem *check_name(arena_t *arena, const char *field, const char *name);
Problem *check_text(arena_t *arena, const char *field, const char *text, size_t max_bytes);
/* Text with no control characters. */
Problem *check_line(arena_t *arena, const char *field, const char *text, size_t max_bytes);
Problem *check_range(arena_t *arena, const char *field, int value, int least, int most);
/* `count` objects of that kind have `reference` as their id or name. */
Problem *check_one_match(arena_t *arena, const char *field, const char *kind, const char *reference,
                         size_t count);
/* An http or https URL with no credentials in it. */
Problem *check_http_url(arena_t *arena, const char *field, const char *url);
/* `fault` is NULL, or reads on from the field's name. */
Problem *check_fault(arena_t *arena, const char *field, const char *fault);

/* The first of the problems that is not NULL. */
#define FIRST_PROBLEM(...)                                                                         \
    first_problem((Problem *[]){__VA_ARGS__}, COUNT_OF(((Problem *[]){__VA_ARGS__})))
Problem *first_problem(Problem *const *problems, size_t count);
