#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "services/cli/top/screen.h"
#include "services/cli/top/trends.h"
#include "tests/unit/unit.h"

static const screen_column_t COLUMNS[] = {{.heading = "NAME"},
                                          {.heading = "PLACE", .expendable = 1},
                                          {.heading = "N", .right_aligned = true},
                                          {.heading = "NOTE", .expendable = 2}};

static const char *text_of(const screen_t *screen)
{
    buffer_t text = {0};
    for (size_t i = 0; i < screen->line_count; i++) {
        for (size_t j = 0; j < screen->lines[i].count; j++) {
            buffer_append_text(&text, screen->lines[i].pieces[j].text);
        }
        buffer_append_text(&text, "\n");
    }
    return buffer_finish(&text, screen->arena);
}

static const char *table_text(arena_t *arena, size_t width, size_t most_lines, size_t selected_row)
{
    grid_t rows = {.arena = arena};
    GRID_ROW(&rows, "a", "here", "1", "fine");
    GRID_ROW(&rows, "b", "there", "20", "");
    GRID_ROW(&rows, "c\033", "", "3", "");
    screen_t screen = {.arena = arena, .width = width, .height = SIZE_MAX};
    screen_add_table(&screen, &(screen_table_t){COLUMNS, &rows, most_lines, selected_row});
    return text_of(&screen);
}

static void a_narrow_table_loses_its_least_needed_columns(void **state)
{
    assert_string_equal(table_text(*state, 80, SIZE_MAX, 0), "  NAME  PLACE   N  NOTE\n"
                                                             "> a     here    1  fine\n"
                                                             "  b     there  20\n"
                                                             "  c\xef\xbf\xbd            3\n");
    assert_string_equal(table_text(*state, 12, SIZE_MAX, SIZE_MAX), "  NAME   N\n"
                                                                    "  a      1\n"
                                                                    "  b     20\n"
                                                                    "  c\xef\xbf\xbd     3\n");
}

static void a_short_table_scrolls_to_the_selected_row(void **state)
{
    assert_string_equal(table_text(*state, 18, 3, 1), "  NAME  PLACE   N\n"
                                                      "> b     there  20\n"
                                                      "  2 to 2 of 3\n");
}

static void a_paragraph_wraps_between_words(void **state)
{
    screen_t screen = {.arena = *state, .width = 10};
    screen_add_paragraph(&screen, STYLE_PLAIN, "one two three\nincomprehensibly");
    assert_string_equal(text_of(&screen), "one two\n  three\n  incompr…\n");
}

static void a_trend_tells_empty_from_unknown(void **state)
{
    Queue *queue = PROTO_NEW(*state, queue);
    QueueList *list = PROTO_NEW(*state, queue_list);
    PROTO_PUSH(*state, list, queues, queue);
    trends_t *trends = trends_new();
    for (queue->depth = 0; queue->depth <= 100; queue->depth += 50) {
        trends_record(trends, list);
    }
    queue->status = QUEUE__STATUS__STALE;
    trends_record(trends, list);

    assert_string_equal(trends_bars(trends, *state, queue), "        .▄▇ ");
    trends_destroy(&trends);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_narrow_table_loses_its_least_needed_columns),
        ARENA_TEST(a_short_table_scrolls_to_the_selected_row),
        ARENA_TEST(a_paragraph_wraps_between_words),
        ARENA_TEST(a_trend_tells_empty_from_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
