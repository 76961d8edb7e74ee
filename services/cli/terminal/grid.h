/* Rows of text in aligned columns, on standard output. */
#pragma once

#include "services/cli/terminal/output.h"

typedef struct {
    const char *text;
    style_t style;
} grid_cell_t;

/* Set `arena`, and any of the options. Every row has as many cells as the first. */
typedef struct {
    arena_t *arena;
    int indent;
    /* The first row names the columns, and rows are cut to a terminal's width. */
    bool has_heading;
    size_t column_count;
    grid_cell_t *cells;
    size_t cell_count;
} grid_t;

void grid_add_row(grid_t *grid, const char *const *texts, size_t count);
#define GRID_ROW(grid, ...)                                                                        \
    grid_add_row(grid, (const char *const[]){__VA_ARGS__},                                         \
                 COUNT_OF(((const char *const[]){__VA_ARGS__})))
/* A row of a label and its value, unless the value is empty. */
void grid_add_field(grid_t *grid, const char *label, const char *value);
/* Styles a cell of the latest row. */
void grid_style(grid_t *grid, size_t column, style_t style);
void grid_print(const grid_t *grid);
