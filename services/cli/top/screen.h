/* Lines that fit a width: put together first, and then printed or drawn over the terminal. */
#pragma once

#include "services/cli/terminal/grid.h"

typedef struct {
    grid_cell_t *pieces;
    size_t count;
} screen_line_t;

/* Set the first three. */
typedef struct {
    arena_t *arena;
    size_t width;  /* SIZE_MAX if there is no terminal */
    size_t height; /* likewise */
    screen_line_t *lines;
    size_t line_count;
} screen_t;

typedef struct {
    const char *heading;
    bool right_aligned;
    /* When the table is too wide, the column with the highest number goes. Those with 0 stay. */
    int expendable;
} screen_column_t;

typedef struct {
    const screen_column_t *columns;
    const grid_t *rows;  /* without a heading */
    size_t most_lines;   /* with the heading, and the count of the rows that are left out */
    size_t selected_row; /* SIZE_MAX for none. It is marked, and always among those shown. */
} screen_table_t;

/* One line, cut to the width. */
void screen_add_line(screen_t *screen, style_t style, const char *text);
/* As many lines as the words need. */
void screen_add_paragraph(screen_t *screen, style_t style, const char *text);
/* The last column is cut to what room is left. */
void screen_add_table(screen_t *screen, const screen_table_t *table);
void screen_append(screen_t *screen, const screen_t *more);
/* Cuts or pads it, so that `footer` ends on the last line. */
void screen_end_with(screen_t *screen, const screen_t *footer);

void screen_print(const screen_t *screen);
/* From the top of a raw terminal, over what was there. */
void screen_draw(const screen_t *screen);
