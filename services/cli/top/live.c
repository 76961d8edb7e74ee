#include "services/cli/top/live.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/cli/attach/console.h"
#include "services/cli/top/pages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The second screen, with no cursor and no wrapping. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define GIVE_SCREEN_BACK "\033[?1049l"

enum {
    PAGE_ROWS = 10,
    OUTPUT_BUFFER_BYTES = 64 << 10
};

typedef enum {
    KEY_OTHER,
    KEY_UP,
    KEY_DOWN,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_OPEN,
    KEY_BACK,
    KEY_QUIT
} keypress_t;

/* A lone Escape comes after the sequences that begin with one. */
static const struct {
    const char *bytes;
    keypress_t key;
} KEYS[] = {
    {"\033[A", KEY_UP},       {"\033OA", KEY_UP},         {"k", KEY_UP},
    {"\033[B", KEY_DOWN},     {"\033OB", KEY_DOWN},       {"j", KEY_DOWN},
    {"\033[5~", KEY_PAGE_UP}, {"\033[6~", KEY_PAGE_DOWN}, {"\033[C", KEY_OPEN},
    {"\033OC", KEY_OPEN},     {"\r", KEY_OPEN},           {"\n", KEY_OPEN},
    {"\033[D", KEY_BACK},     {"\033OD", KEY_BACK},       {"\177", KEY_BACK},
    {"\033[", KEY_OTHER},     {"\033", KEY_BACK},         {"q", KEY_QUIT},
    {"\003", KEY_QUIT},       {"\004", KEY_QUIT},
};

typedef struct {
    feeds_t *feeds;
    trends_t *trends;
    /* Rows change places, so the choice is a queue. Until one is made, it is the worst. */
    char *chosen_key;
    size_t task_row;
    bool quitting;
} session_t;

/* Whatever changes when the screen must. */
typedef struct {
    int64_t second;
    int64_t answers;
    int columns;
    int rows;
} moment_t;

static const QueueList *queues_of(const session_t *session)
{
    return feeds_get(session->feeds, FEED_QUEUES)->result;
}

static bool is_open(const session_t *session, feed_kind_t kind)
{
    return !text_empty(feeds_subject(session->feeds, kind));
}

static size_t selected_row(const session_t *session, arena_t *arena, size_t *row_count)
{
    if (is_open(session, FEED_TIMELINE)) {
        *row_count = 0;
        return 0;
    }
    if (is_open(session, FEED_TASKS)) {
        const TaskList *tasks = feeds_get(session->feeds, FEED_TASKS)->result;
        *row_count = tasks ? tasks->n_tasks : 0;
        return *row_count ? MIN(session->task_row, *row_count - 1) : 0;
    }
    const QueueList *list = queues_of(session);
    *row_count = list->n_queues;
    for (size_t row = 0; row < list->n_queues; row++) {
        if (text_equal(queue_key(arena, list->queues[row]), session->chosen_key)) {
            return row;
        }
    }
    return 0;
}

static void choose_row(session_t *session, arena_t *arena, size_t row)
{
    if (is_open(session, FEED_TASKS)) {
        session->task_row = row;
        return;
    }
    free(session->chosen_key);
    session->chosen_key = memory_copy_text(queue_key(arena, queues_of(session)->queues[row]));
}

static void open_row(session_t *session, arena_t *arena, size_t row)
{
    if (is_open(session, FEED_TASKS)) {
        const TaskList *list = feeds_get(session->feeds, FEED_TASKS)->result;
        feeds_choose(session->feeds, FEED_TIMELINE, list->tasks[row]->id);
    } else if (queues_of(session)->queues[row]->has_tasks) {
        choose_row(session, arena, row);
        session->task_row = 0;
        feeds_choose(session->feeds, FEED_TASKS, queues_of(session)->queues[row]->queue);
    }
}

static void press(session_t *session, arena_t *arena, keypress_t key)
{
    size_t count = 0;
    size_t row = selected_row(session, arena, &count);
    size_t distance = key == KEY_PAGE_UP || key == KEY_PAGE_DOWN ? PAGE_ROWS : 1;
    if (key == KEY_QUIT) {
        session->quitting = true;
    } else if (key == KEY_BACK) {
        feeds_choose(session->feeds, is_open(session, FEED_TIMELINE) ? FEED_TIMELINE : FEED_TASKS,
                     "");
    } else if (count && (key == KEY_UP || key == KEY_PAGE_UP)) {
        choose_row(session, arena, row - MIN(row, distance));
    } else if (count && (key == KEY_DOWN || key == KEY_PAGE_DOWN)) {
        choose_row(session, arena, MIN(row + distance, count - 1));
    } else if (count && key == KEY_OPEN) {
        open_row(session, arena, row);
    }
}

static void read_keys(session_t *session, arena_t *arena)
{
    char typed[64] = "";
    ssize_t size = read(STDIN_FILENO, typed, sizeof typed - 1);
    session->quitting = size == 0 || (size < 0 && errno != EINTR);
    for (const char *next = typed; *next;) {
        size_t known = 0;
        while (known < COUNT_OF(KEYS) && !text_starts_with(next, KEYS[known].bytes)) {
            known++;
        }
        if (known < COUNT_OF(KEYS)) {
            press(session, arena, KEYS[known].key);
        }
        next += known < COUNT_OF(KEYS) ? strlen(KEYS[known].bytes) : 1;
    }
}

static moment_t moment_now(const session_t *session)
{
    moment_t moment = {
        .second = clock_now_us() / MICROSECONDS_PER_SECOND, .columns = 80, .rows = 24};
    console_read_size(&moment.columns, &moment.rows);
    for (feed_kind_t kind = 0; kind < FEED_COUNT; kind++) {
        moment.answers += feeds_get(session->feeds, kind)->answer_count;
    }
    return moment;
}

static void draw(const session_t *session, arena_t *arena, moment_t moment)
{
    screen_t screen = {
        .arena = arena, .width = (size_t)moment.columns, .height = (size_t)moment.rows};
    size_t row_count = 0;
    view_t view = {session->feeds, session->trends, selected_row(session, arena, &row_count)};
    if (is_open(session, FEED_TIMELINE)) {
        page_timeline(&screen, &view);
    } else if (is_open(session, FEED_TASKS)) {
        page_tasks(&screen, &view);
    } else {
        page_overview(&screen, &view);
    }
    screen_draw(&screen);
}

void live_run(feeds_t *feeds)
{
    /* A frame in one write does not flicker. */
    static char output[OUTPUT_BUFFER_BYTES];
    setvbuf(stdout, output, _IOFBF, sizeof output);
    console_make_raw();
    fputs(TAKE_SCREEN, stdout);

    session_t session = {.feeds = feeds, .trends = trends_new()};
    arena_t *arena = arena_new();
    const feed_t *queues = feeds_get(feeds, FEED_QUEUES);
    int64_t recorded_ms = 0;
    moment_t drawn = {0};
    for (bool typed = false; !session.quitting;) {
        arena_reset(arena);
        if (recorded_ms != queues->answered_ms) {
            recorded_ms = queues->answered_ms;
            trends_record(session.trends, queues->result);
        }
        moment_t moment = moment_now(&session);
        if (typed || memcmp(&moment, &drawn, sizeof moment) != 0) {
            draw(&session, arena, moment);
            drawn = moment;
        }
        typed = feeds_wait(feeds, STDIN_FILENO);
        if (typed) {
            read_keys(&session, arena);
        }
    }

    fputs(GIVE_SCREEN_BACK, stdout);
    fflush(stdout);
    console_restore();
    arena_destroy(&arena);
    trends_destroy(&session.trends);
    free(session.chosen_key);
}
