#include "services/cli/top/screen.h"

#include "common/base/text.h"
#include "services/cli/terminal/width.h"

#include <string.h>
#include <sys/param.h>

enum {
    GAP = 2,
    LEAST_LAST_COLUMN = 24,
    HANGING_INDENT = 2
};

static void begin_line(screen_t *screen)
{
    ARENA_PUSH(screen->arena, screen->lines, screen->line_count, (screen_line_t){0});
}

static void add_piece(screen_t *screen, style_t style, const char *text)
{
    screen_line_t *line = &screen->lines[screen->line_count - 1];
    size_t used = 0;
    for (size_t i = 0; i < line->count; i++) {
        used += width_of(line->pieces[i].text);
    }
    if (used < screen->width) {
        const char *printable = text_printable(screen->arena, text, false);
        grid_cell_t piece = {width_fit(screen->arena, printable, screen->width - used), style};
        ARENA_PUSH(screen->arena, line->pieces, line->count, piece);
    }
}

void screen_add_line(screen_t *screen, style_t style, const char *text)
{
    begin_line(screen);
    add_piece(screen, style, text);
}

void screen_add_paragraph(screen_t *screen, style_t style, const char *text)
{
    arena_t *arena = screen->arena;
    const char *line = NULL;
    for (text = text_printable(arena, text, false); *text; text += strspn(text, " ")) {
        const char *word = arena_copy(arena, text, strcspn(text, " "));
        text += strlen(word);
        if (!line) {
            line = word;
        } else if (width_of(line) + 1 + width_of(word) <= screen->width) {
            line = arena_printf(arena, "%s %s", line, word);
        } else {
            screen_add_line(screen, style, line);
            line = arena_printf(arena, "%*s%s", HANGING_INDENT, "", word);
        }
    }
    screen_add_line(screen, style, text_or(line, ""));
}

/* 0 for a column that is left out. */
static size_t *column_widths(const screen_t *screen, const screen_table_t *table)
{
    const grid_t *rows = table->rows;
    size_t last = rows->column_count - 1;
    size_t *widths = ARENA_ARRAY(screen->arena, size_t, rows->column_count);
    for (size_t i = 0; i < rows->cell_count; i++) {
        size_t column = i % rows->column_count;
        size_t needed = MAX(width_of(rows->cells[i].text), strlen(table->columns[column].heading));
        widths[column] = MAX(widths[column], needed);
    }
    for (;;) {
        size_t total = 0;
        size_t victim = 0;
        for (size_t i = 0; i <= last; i++) {
            total +=
                widths[i] ? GAP + (i == last ? MIN(widths[i], LEAST_LAST_COLUMN) : widths[i]) : 0;
            if (widths[i] && table->columns[i].expendable > table->columns[victim].expendable) {
                victim = i;
            }
        }
        if (total <= screen->width || !table->columns[victim].expendable) {
            return widths;
        }
        widths[victim] = 0;
    }
}

static void add_row(screen_t *screen, const screen_table_t *table, const size_t *widths,
                    const grid_cell_t *cells, bool selected)
{
    screen_add_line(screen, STYLE_BOLD, selected ? ">" : "");
    size_t spaces = selected ? GAP - 1 : GAP;
    for (size_t i = 0; i < table->rows->column_count; i++) {
        if (!widths[i]) {
            continue;
        }
        size_t padding = widths[i] - width_of(cells[i].text);
        size_t before = table->columns[i].right_aligned ? padding : 0;
        spaces += before;
        if (!text_empty(cells[i].text)) {
            add_piece(screen, selected && i == 0 ? STYLE_BOLD : cells[i].style,
                      arena_printf(screen->arena, "%*s%s", (int)spaces, "", cells[i].text));
            spaces = 0;
        }
        spaces += padding - before + GAP;
    }
}

void screen_add_table(screen_t *screen, const screen_table_t *table)
{
    const grid_t *rows = table->rows;
    if (rows->cell_count == 0) {
        return;
    }
    const size_t *widths = column_widths(screen, table);
    grid_cell_t *headings = ARENA_ARRAY(screen->arena, grid_cell_t, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++) {
        headings[i] = (grid_cell_t){table->columns[i].heading, STYLE_BOLD};
    }
    add_row(screen, table, widths, headings, false);

    size_t count = rows->cell_count / rows->column_count;
    size_t shown = count < table->most_lines ? count : MAX(table->most_lines, 3) - 2;
    shown = MIN(shown, count);
    bool scrolled = table->selected_row < count && table->selected_row >= shown;
    size_t first = scrolled ? table->selected_row + 1 - shown : 0;
    for (size_t row = first; row < first + shown; row++) {
        add_row(screen, table, widths, rows->cells + row * rows->column_count,
                row == table->selected_row);
    }
    if (shown < count) {
        screen_add_line(screen, STYLE_DIM,
                        arena_printf(screen->arena, "%*s%zu to %zu of %zu", GAP, "", first + 1,
                                     first + shown, count));
    }
}

void screen_append(screen_t *screen, const screen_t *more)
{
    for (size_t i = 0; i < more->line_count; i++) {
        ARENA_PUSH(screen->arena, screen->lines, screen->line_count, more->lines[i]);
    }
}

void screen_end_with(screen_t *screen, const screen_t *footer)
{
    size_t room = screen->height > footer->line_count ? screen->height - footer->line_count : 1;
    while (screen->line_count < room) {
        begin_line(screen);
    }
    screen_t whole = {.arena = screen->arena, .width = screen->width, .height = screen->height};
    screen->line_count = room;
    screen_append(&whole, screen);
    screen_append(&whole, footer);
    *screen = whole;
}

static void print_line(arena_t *arena, const screen_line_t *line)
{
    for (size_t i = 0; i < line->count; i++) {
        if (!text_empty(line->pieces[i].text)) {
            output_text(arena, stdout, line->pieces[i].style, line->pieces[i].text);
        }
    }
}

void screen_print(const screen_t *screen)
{
    for (size_t i = 0; i < screen->line_count; i++) {
        print_line(screen->arena, &screen->lines[i]);
        putchar('\n');
    }
}

void screen_draw(const screen_t *screen)
{
    for (size_t i = 0; i < screen->line_count && i < screen->height; i++) {
        printf("\033[%zu;1H\033[K", i + 1);
        print_line(screen->arena, &screen->lines[i]);
    }
    fflush(stdout);
}
