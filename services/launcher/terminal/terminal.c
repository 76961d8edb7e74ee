#include "services/launcher/terminal/terminal.h"

#include "common/api/passthrough.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/terminal/program.h"

#include <errno.h>

enum {
    RECORD_BYTES = 64 * 1024,
    RECENT_BYTES = 2048,
    MAX_WAITING_INPUT_BYTES = 256 * 1024
};

static void on_attended(void *context, int64_t until_ms)
{
    terminal_program_t *program = context;
    program->driver.attended_until_ms = until_ms;
}

static void on_resized(void *context, pty_size_t size)
{
    terminal_program_t *program = context;
    pty_resize(program->pty, size);
}

static bool on_typed(void *context, const char *author, ProtobufCBinaryData bytes)
{
    terminal_program_t *program = context;
    size_t waiting = program->keyboard.waiting_bytes + pty_unsent_bytes(program->pty);
    if (waiting + bytes.len > MAX_WAITING_INPUT_BYTES) {
        return false;
    }
    keyboard_add(&program->keyboard, author, bytes.data, bytes.len);
    typing_pass_keys(program);
    return true;
}

static const char *farewell(const terminal_program_t *program, process_end_t end)
{
    if (end.start_error) {
        return "the program could not be started";
    }
    if (program->stopping) {
        return "the program was stopped";
    }
    if (end.signal_number) {
        return arena_printf(program->arena, "the program died of signal %d", end.signal_number);
    }
    return arena_printf(program->arena, "the program exited with status %d", end.exit_code);
}

static void on_gone(void *context, process_end_t end)
{
    terminal_program_t *program = context;
    screen_leave(&program->screen, farewell(program, end));
    dialogue_on_exit(program, !end.start_error && !end.signal_number && !end.exit_code);
    program->spec.events->on_gone(program->spec.context, end,
                                  plain_text_read(&program->recent, program->arena));
}

static void on_review(void *context)
{
    terminal_program_t *program = context;
    if (!program->stopping) {
        dialogue_review(program);
    } else if (!program->pty) {
        on_gone(program, (process_end_t){0});
    }
}

static environment_t environment_of(const terminal_program_t *program, arena_t *arena)
{
    const AgentSettings *settings = program->spec.start->settings;
    environment_t environment = environment_copy(arena, &program->spec.environment);
    if (!environment_get(&environment, "TERM")) {
        environment_set(arena, &environment, "TERM", "xterm-256color");
    }
    environment_set(arena, &environment, "SLIPWAY_AGENT_MODEL", settings->model);
    environment_set(arena, &environment, "SLIPWAY_AGENT_MODE", settings->mode);
    environment_set(arena, &environment, "SLIPWAY_PLAN_MODE", settings->plan_mode ? "1" : "");
    return environment;
}

bool program_spawn(terminal_program_t *program, const char *prompt)
{
    const host_t *host = program->spec.host;
    screen_handlers_t watchers = {on_attended, on_resized, on_typed, program};
    program->screen = screens_enter(host->screens, program->spec.session_id, watchers);
    if (!program->screen) {
        errno = EBUSY;
        return false;
    }
    arena_t *arena = program->prompt_arena;
    process_spec_t process = {
        .arguments = passthrough_arguments(arena, program->spec.start->profile, prompt),
        .environment = environment_of(program, arena).variables,
        .folder = program->spec.folder};
    pty_handlers_t handlers = {dialogue_on_output, on_gone, program};
    program->pty = pty_start(host->service->loop, host->guardian, process,
                             screen_size(program->screen), handlers);
    program->quiet_since_ms = clock_monotonic_ms();
    return program->pty != NULL;
}

void program_fail(const terminal_program_t *program, FailureFacts__Cause cause,
                  const char *evidence)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = cause;
    program->spec.events->on_failed(program->spec.context, &facts, evidence);
}

static void configure(driver_t *driver, const AgentSettings *settings)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    /* Settings reach a program only as it starts, so the engine must start another. */
    if (proto_equal(settings, program->spec.start->settings)) {
        dialogue_ask_for_prompt(program);
    } else {
        program->spec.events->on_hung_up(program->spec.context);
    }
}

static void rest(driver_t *driver)
{
    dialogue_enter((terminal_program_t *)driver, PROGRAM_IDLE);
}

static void permit(UNUSED driver_t *driver, UNUSED const Order__Permit *order)
{
    /* A terminal program asks its questions on the screen. */
}

static void set_paused(driver_t *driver, bool paused)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    if (program->pty) {
        pty_pause(program->pty, paused);
    }
}

static void stop(driver_t *driver, stop_t how)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    program->stopping = true;
    if (!program->pty) {
        alarm_after(program->review, 0);
        return;
    }
    pty_hang_up(program->pty);
    process_t *process = pty_process(program->pty);
    if (process && how == STOP_BY_TERMINATING) {
        process_terminate(process);
    } else if (process && how == STOP_BY_KILLING) {
        process_kill(process);
    }
}

static void destroy(driver_t **driver)
{
    terminal_program_t *program = (terminal_program_t *)*driver;
    screen_leave(&program->screen, "the program was stopped");
    pty_destroy(&program->pty);
    alarm_destroy(&program->review);
    keyboard_free(&program->keyboard);
    plain_text_free(&program->record);
    plain_text_free(&program->recent);
    arena_destroy(&program->prompt_arena);
    arena_t *arena = program->arena;
    arena_destroy(&arena);
    *driver = NULL;
}

static driver_t *start(const driver_spec_t *spec)
{
    arena_t *arena = arena_new();
    terminal_program_t *program = ARENA_NEW(arena, terminal_program_t);
    program->driver = (driver_t){
        .type = &TERMINAL_DRIVER, .stage = FAILURE_FACTS__STAGE__HANDSHAKE, .known_agent = ""};
    program->spec = *spec;
    program->arena = arena;
    program->prompt_arena = arena_new();
    program->review = alarm_new(spec->host->service->loop, on_review, program);
    program->record.max_bytes = RECORD_BYTES;
    program->recent.max_bytes = RECENT_BYTES;
    keyboard_init(&program->keyboard);

    driver_t *driver = &program->driver;
    if (!passthrough_takes_argument(spec->start->profile) && !program_spawn(program, "")) {
        int error = errno;
        destroy(&driver);
        errno = error;
        return NULL;
    }
    dialogue_enter(program, PROGRAM_STARTING);
    return driver;
}

const driver_type_t TERMINAL_DRIVER = {
    .start = start,
    .configure = configure,
    .prompt = submission_begin,
    .cancel = dialogue_cancel,
    .permit = permit,
    .rest = rest,
    .release_line = typing_release_line,
    .pause = set_paused,
    .stop = stop,
    .destroy = destroy,
};
