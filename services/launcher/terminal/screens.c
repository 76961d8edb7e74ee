#include "services/launcher/terminal/screens.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/table.h"

#include <sys/param.h>
#include <sys/queue.h>

enum {
    SCROLL_BACK_BYTES = 256 * 1024,
    /* Well within the time after which a gateway asks again. */
    HOLD_MS = 5000,
    /* A watcher is present between one read and the next, too. */
    PRESENCE_MS = HOLD_MS + 1000,
    MAX_HELD_READS = 64,
    MAX_VACANT_SCREENS = 64,
    REMEMBERED_INPUTS = 256,
    DEFAULT_COLUMNS = 120,
    DEFAULT_ROWS = 32,
};

typedef struct {
    const char *engine;
    const Query *query;
} held_read_t;

struct screen {
    screens_t *screens;
    char *session_id;
    screen_handlers_t program; /* zeroed while the screen is vacant */
    pty_size_t size;
    buffer_t output;
    int64_t end_offset;

    arena_t *held_arena;
    held_read_t held[MAX_HELD_READS];
    size_t held_count;
    alarm_t *release;

    /* A gateway may send a query twice, and its keys must count once. */
    char input_ids[REMEMBERED_INPUTS][ID_TEXT_SIZE];
    size_t input_count;
    TAILQ_ENTRY(screen) link;
};

struct screens {
    struct event_base *loop;
    bus_t *bus;
    zhashx_t *by_session;
    TAILQ_HEAD(, screen) vacant; /* longest vacant first */
    size_t vacant_count;
};

static void answer(const screens_t *screens, const char *engine, const Query *query,
                   Problem *problem, ProtobufCBinaryData result)
{
    Answer reply = ANSWER__INIT;
    reply.query_id = query->id;
    reply.asker = query->asker;
    reply.problem = problem;
    reply.result = result;
    bus_send(screens->bus, engine, &reply);
}

static void answer_read(const screen_t *screen, const char *engine, const Query *query)
{
    int64_t after = query->read_terminal->after;
    size_t kept = MIN(screen->output.size, SCROLL_BACK_BYTES);
    bool follows_on = after >= screen->end_offset - (int64_t)kept && after <= screen->end_offset;
    TerminalOutput output = TERMINAL_OUTPUT__INIT;
    output.session_id = screen->session_id;
    output.data.len = follows_on ? (size_t)(screen->end_offset - after) : kept;
    output.data.data =
        (uint8_t *)buffer_text(&screen->output) + screen->output.size - output.data.len;
    output.next_after = screen->end_offset;
    output.skipped = after && !follows_on;
    output.live = screen->program.context != NULL;
    output.columns = screen->size.columns;
    output.rows = screen->size.rows;
    arena_t *arena = arena_new();
    answer(screen->screens, engine, query, NULL, proto_pack(arena, &output));
    arena_destroy(&arena);
}

static void release_reads(void *context)
{
    screen_t *screen = context;
    for (size_t i = 0; i < screen->held_count; i++) {
        answer_read(screen, screen->held[i].engine, screen->held[i].query);
    }
    screen->held_count = 0;
    arena_destroy(&screen->held_arena);
    alarm_stop(screen->release);
}

static void occupy(screen_t *screen)
{
    TAILQ_REMOVE(&screen->screens->vacant, screen, link);
    screen->screens->vacant_count--;
}

static void forget_vacant(screen_t *screen)
{
    release_reads(screen);
    occupy(screen);
    zhashx_delete(screen->screens->by_session, screen->session_id);
    alarm_destroy(&screen->release);
    buffer_free(&screen->output);
    free(screen->session_id);
    free(screen);
}

static void vacate(screen_t *screen)
{
    screens_t *screens = screen->screens;
    if (screens->vacant_count == MAX_VACANT_SCREENS) {
        forget_vacant(TAILQ_FIRST(&screens->vacant));
    }
    screen->program = (screen_handlers_t){0};
    TAILQ_INSERT_TAIL(&screens->vacant, screen, link);
    screens->vacant_count++;
}

static screen_t *screen_of(screens_t *screens, const char *session_id)
{
    screen_t *screen = zhashx_lookup(screens->by_session, session_id);
    if (screen) {
        return screen;
    }
    screen = memory_new(sizeof *screen);
    screen->screens = screens;
    screen->session_id = memory_copy_text(session_id);
    screen->size = (pty_size_t){DEFAULT_COLUMNS, DEFAULT_ROWS};
    /* So that an offset from before a restart is not mistaken for one of this screen's. */
    screen->end_offset = clock_now_us();
    screen->release = alarm_new(screens->loop, release_reads, screen);
    zhashx_insert(screens->by_session, session_id, screen);
    vacate(screen);
    return screen;
}

static void attend(const screen_t *screen)
{
    if (screen->program.context) {
        screen->program.on_attended(screen->program.context, clock_monotonic_ms() + PRESENCE_MS);
    }
}

static void take_read(screen_t *screen, const char *engine, const Query *query)
{
    if (query->read_terminal->after != screen->end_offset) {
        answer_read(screen, engine, query);
        return;
    }
    if (screen->held_count == MAX_HELD_READS) {
        arena_t *arena = arena_new();
        answer(screen->screens, engine, query,
               problem_new(arena, 503, "too_many_watchers", "the terminal has %d watchers already",
                           MAX_HELD_READS),
               (ProtobufCBinaryData){0});
        arena_destroy(&arena);
        return;
    }
    if (screen->held_count == 0) {
        screen->held_arena = arena_new();
        alarm_after(screen->release, HOLD_MS);
    }
    screen->held[screen->held_count++] = (held_read_t){arena_text(screen->held_arena, engine),
                                                       proto_copy(screen->held_arena, query)};
}

static Problem *take_input(screen_t *screen, arena_t *arena, const Query *query)
{
    for (size_t i = 0; i < REMEMBERED_INPUTS; i++) {
        if (text_equal(screen->input_ids[i], query->id)) {
            return NULL;
        }
    }
    const TerminalInputRequest *input = query->write_terminal;
    const screen_handlers_t *program = &screen->program;
    if (input->data.len && !program->context) {
        return problem_with_hint(
            problem_new(arena, 409, "not_live", "no program is running in the terminal"),
            "Send the task a message to start one.");
    }
    if (input->data.len && !program->on_typed(program->context, query->author, input->data)) {
        return problem_new(arena, 429, "input_full",
                           "the program has yet to read what was typed before");
    }
    if (input->columns > 0 && input->rows > 0) {
        screen->size = (pty_size_t){input->columns, input->rows};
        if (program->context) {
            program->on_resized(program->context, screen->size);
        }
    }
    snprintf(screen->input_ids[screen->input_count++ % REMEMBERED_INPUTS], ID_TEXT_SIZE, "%s",
             query->id);
    return NULL;
}

bool screens_answer(screens_t *screens, const char *engine, const Query *query)
{
    bool reads = query->request_case == QUERY__REQUEST_READ_TERMINAL;
    if (!reads && query->request_case != QUERY__REQUEST_WRITE_TERMINAL) {
        return false;
    }
    screen_t *screen = screen_of(screens, query->session_id);
    attend(screen);
    if (reads) {
        take_read(screen, engine, query);
    } else {
        arena_t *arena = arena_new();
        answer(screens, engine, query, take_input(screen, arena, query), (ProtobufCBinaryData){0});
        arena_destroy(&arena);
    }
    return true;
}

screens_t *screens_new(struct event_base *loop, bus_t *bus)
{
    screens_t *screens = memory_new(sizeof *screens);
    screens->loop = loop;
    screens->bus = bus;
    screens->by_session = table_new();
    TAILQ_INIT(&screens->vacant);
    return screens;
}

void screens_destroy(screens_t **screens)
{
    if (*screens) {
        for (screen_t *screen = TAILQ_FIRST(&(*screens)->vacant); screen;) {
            screen_t *next = TAILQ_NEXT(screen, link);
            forget_vacant(screen);
            screen = next;
        }
        zhashx_destroy(&(*screens)->by_session);
        free(*screens);
        *screens = NULL;
    }
}

screen_t *screens_enter(screens_t *screens, const char *session_id, screen_handlers_t handlers)
{
    screen_t *screen = screen_of(screens, session_id);
    if (screen->program.context) {
        return NULL;
    }
    occupy(screen);
    screen->program = handlers;
    release_reads(screen);
    return screen;
}

void screen_show(screen_t *screen, const char *bytes, size_t size)
{
    buffer_append(&screen->output, bytes, size);
    screen->end_offset += (int64_t)size;
    if (screen->output.size > 2 * (size_t)SCROLL_BACK_BYTES) {
        buffer_consume(&screen->output, screen->output.size - SCROLL_BACK_BYTES);
    }
    if (screen->held_count) {
        alarm_soon(screen->release);
    }
}

void screen_leave(screen_t **screen, const char *farewell)
{
    if (*screen) {
        buffer_t line = {0};
        buffer_printf(&line, "\033[0m\r\n[%s]\r\n", farewell);
        screen_show(*screen, line.bytes, line.size);
        buffer_free(&line);
        vacate(*screen);
        *screen = NULL;
    }
}

pty_size_t screen_size(const screen_t *screen)
{
    return screen->size;
}
