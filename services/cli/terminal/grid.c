#include "services/cli/terminal/grid.h"

#include "common/base/text.h"
#include "services/cli/terminal/width.h"

#include <assert.h>
#include <sys/param.h>

enum {
    GAP_COLUMNS = 2,
    LEAST_CUT_COLUMNS = 20
};

void grid_add_row(grid_t *grid, const char *const *texts, size_t count)
{
    bool is_first = grid->cell_count == 0;
    assert(is_first || count == grid->column_count);
    grid->column_count = count;
    for (size_t i = 0; i < count; i++) {
        grid_cell_t cell = {text_printable(grid->arena, texts[i], false),
                            is_first && grid->has_heading ? STYLE_BOLD : STYLE_PLAIN};
        ARENA_PUSH(grid->arena, grid->cells, grid->cell_count, cell);
    }
}

void grid_add_field(grid_t *grid, const char *label, const char *value)
{
    if (!text_empty(value)) {
        GRID_ROW(grid, label, value);
        grid_style(grid, 0, STYLE_DIM);
    }
}

void grid_style(grid_t *grid, size_t column, style_t style)
{
    grid->cells[grid->cell_count - grid->column_count + column].style = style;
}

void grid_print(const grid_t *grid)
{
    size_t *widths = ARENA_ARRAY(grid->arena, size_t, grid->column_count);
    for (size_t i = 0; i < grid->cell_count; i++) {
        size_t *width = &widths[i % grid->column_count];
        size_t needed = width_of(grid->cells[i].text);
        *width = MAX(*width, needed);
    }
    size_t line_width = grid->has_heading ? width_of_terminal(stdout) : SIZE_MAX;
    for (size_t first = 0; first < grid->cell_count; first += grid->column_count) {
        size_t start = (size_t)grid->indent;
        size_t written = 0;
        for (size_t column = 0; column < grid->column_count; column++) {
            grid_cell_t cell = grid->cells[first + column];
            if (column + 1 == grid->column_count) {
                size_t room = MAX(line_width, start + LEAST_CUT_COLUMNS) - start;
                cell.text = width_fit(grid->arena, cell.text, room);
            }
            if (!text_empty(cell.text)) {
                printf("%*s", (int)(start - written), "");
                output_text(grid->arena, stdout, cell.style, cell.text);
                written = start + width_of(cell.text);
            }
            start += widths[column] + GAP_COLUMNS;
        }
        putchar('\n');
    }
}
