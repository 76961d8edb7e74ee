/* cmocka, with the headers that it needs first, and an arena for each test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/arena.h"

static inline int unit_make_arena(void **state)
{
    *state = arena_new();
    return 0;
}

static inline int unit_free_arena(void **state)
{
    arena_destroy((arena_t **)state);
    return 0;
}

/* The test's `*state` is an arena. */
#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, unit_make_arena, unit_free_arena)
