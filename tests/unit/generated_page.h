/* A page of the docs whose end is made from a table in the code. */
#pragma once

#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline char *generated_page_read(arena_t *arena, const char *path)
{
    enum {
        CAPACITY = 1 << 20
    };
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *text = arena_alloc(arena, CAPACITY + 1);
    assert_in_range(fread(text, 1, CAPACITY, file), 1, CAPACITY - 1);
    fclose(file);
    return text;
}

/* Fails unless `expected` is all that follows the marker. SLIPWAY_UPDATE_DOCS makes it so. */
static inline void generated_page_check(arena_t *arena, const char *path, const char *marker,
                                        const char *expected)
{
    char *page = generated_page_read(arena, path);
    char *tables = strstr(page, marker);
    assert_non_null(tables);
    tables += strlen(marker);

    if (getenv("SLIPWAY_UPDATE_DOCS")) {
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        fprintf(file, "%.*s%s", (int)(tables - page), page, expected);
        assert_int_equal(fclose(file), 0);
    } else if (strcmp(tables, expected) != 0) {
        fail_msg("%s is out of date: run this test with SLIPWAY_UPDATE_DOCS=1", path);
    }
}
