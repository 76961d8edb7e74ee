#include "services/cli/attach/relay.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/attach/console.h"
#include "services/cli/client/background.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    READING,
    WRITING,
    LANE_COUNT
};

enum {
    /* Also how soon a new window size is noticed. */
    WAKE_MS = 200,
    RETRY_PAUSE_MS = 250,
    PATIENCE_MS = 30000,
    PIECE_BYTES = 16 * 1024,
    MAX_UNSENT_BYTES = 1024 * 1024,
};

typedef struct {
    relay_spec_t spec;
    arena_t *scratch;
    background_t *calls;
    int input; /* -1 once it has ended */
    bool detached;
    bool live;

    int64_t after;
    int64_t failing_since_ms; /* 0 while reads succeed */
    int64_t paused_until_ms[LANE_COUNT];

    buffer_t unsent;
    size_t sending_bytes;
    int columns;
    int rows;
} relay_t;

static bool may_begin(const relay_t *relay, size_t lane)
{
    return !background_is_busy(relay->calls, lane) &&
           clock_monotonic_ms() >= relay->paused_until_ms[lane];
}

static void begin_read(relay_t *relay)
{
    TerminalRequest request = TERMINAL_REQUEST__INIT;
    request.task_id = relay->spec.task_id;
    request.session_id = relay->spec.first->session_id;
    request.after = relay->after;
    background_begin(relay->calls, READING, "read_terminal", &request);
}

static void begin_write(relay_t *relay)
{
    TerminalInputRequest request = TERMINAL_INPUT_REQUEST__INIT;
    request.task_id = relay->spec.task_id;
    request.session_id = relay->spec.first->session_id;
    relay->sending_bytes = MIN(relay->unsent.size, PIECE_BYTES);
    request.data = (ProtobufCBinaryData){relay->sending_bytes, (uint8_t *)relay->unsent.bytes};
    int columns = relay->columns;
    int rows = relay->rows;
    console_read_size(&relay->columns, &relay->rows);
    if (columns != relay->columns || rows != relay->rows) {
        request.columns = relay->columns;
        request.rows = relay->rows;
    }
    if (request.data.len || request.columns) {
        background_begin(relay->calls, WRITING, "write_terminal", &request);
    }
}

static void show(relay_t *relay, const TerminalOutput *output)
{
    relay->detached |= !console_show(output->data.data, output->data.len);
    relay->after = output->next_after;
    relay->live = output->live;
}

static Problem *finish_read(relay_t *relay)
{
    TerminalOutput *output = PROTO_NEW(relay->scratch, terminal_output);
    Problem *problem = NULL;
    if (!background_take(relay->calls, READING, relay->scratch, output, &problem)) {
        return NULL;
    }
    if (!problem) {
        relay->failing_since_ms = 0;
        show(relay, output);
        return NULL;
    }
    int64_t now_ms = clock_monotonic_ms();
    relay->failing_since_ms = relay->failing_since_ms ? relay->failing_since_ms : now_ms;
    relay->paused_until_ms[READING] = now_ms + RETRY_PAUSE_MS;
    bool hopeful =
        client_problem_is_passing(problem) && now_ms - relay->failing_since_ms < PATIENCE_MS;
    return hopeful ? NULL : problem;
}

static Problem *finish_write(relay_t *relay)
{
    Problem *problem = NULL;
    if (!background_take(relay->calls, WRITING, relay->scratch, PROTO_NEW(relay->scratch, empty),
                         &problem)) {
        return NULL;
    }
    if (problem && text_equal(problem->code, "input_full")) {
        relay->paused_until_ms[WRITING] = clock_monotonic_ms() + RETRY_PAUSE_MS;
        relay->columns = 0; /* the size was refused with the keys */
        return NULL;
    }
    buffer_consume(&relay->unsent, relay->sending_bytes);
    /* The next read says that the program has ended. Keys that may have arrived are never sent
     * again, and those after them would make no sense alone, so any other problem is the end. */
    return problem && text_equal(problem->code, "not_live") ? NULL : problem;
}

static bool has_detach_key(const relay_t *relay, const char *keys, size_t size)
{
    /* Ctrl-], also as the two extended keyboard protocols spell it. */
    static const char *const SPELLINGS[] = {"\035", "\033[93;5u", "\033[27;5;93~"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        if (memmem(keys, size, SPELLINGS[i], strlen(SPELLINGS[i]))) {
            return true;
        }
    }
    return relay->spec.read_only && memchr(keys, '\003', size);
}

static void read_keys(relay_t *relay)
{
    char keys[PIECE_BYTES];
    ssize_t size = read(relay->input, keys, sizeof keys);
    if (size <= 0) {
        relay->input = -1;
    } else if (has_detach_key(relay, keys, (size_t)size)) {
        relay->detached = true;
    } else if (!relay->spec.read_only) {
        buffer_append(&relay->unsent, keys, (size_t)size);
    }
}

static Problem *take_round(relay_t *relay)
{
    arena_reset(relay->scratch);
    if (may_begin(relay, READING)) {
        begin_read(relay);
    }
    if (!relay->spec.read_only && may_begin(relay, WRITING)) {
        begin_write(relay);
    }
    int input = relay->unsent.size < MAX_UNSENT_BYTES ? relay->input : -1;
    if (background_wait(relay->calls, input, WAKE_MS)) {
        read_keys(relay);
    }
    Problem *problem = finish_read(relay);
    return problem ? problem : finish_write(relay);
}

Problem *relay_run(arena_t *arena, relay_spec_t spec, bool *detached)
{
    relay_t relay = {.spec = spec,
                     .scratch = arena_new(),
                     .calls = background_new(spec.client, LANE_COUNT),
                     .input = STDIN_FILENO};
    console_make_raw();
    show(&relay, spec.first);
    console_forget_answers();
    Problem *problem = NULL;
    while (!problem && relay.live && !relay.detached) {
        problem = take_round(&relay);
    }
    console_restore();
    problem = problem ? proto_copy(arena, problem) : NULL;
    *detached = relay.detached;
    buffer_free(&relay.unsent);
    background_destroy(&relay.calls);
    arena_destroy(&relay.scratch);
    return problem;
}
