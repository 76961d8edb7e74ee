/* A terminal program says neither that it is ready nor that it is done, so this infers both. */
#include "common/api/passthrough.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/launcher/terminal/paste.h"
#include "services/launcher/terminal/program.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum {
    REVIEW_MS = 50,
    DEFAULT_QUIET_MS = 2000,
    /* A program that has printed nothing is more likely loading than waiting. */
    MUTE_START_MS = 3000,
    /* Programs take an Enter that closely follows a paste for a part of it. */
    PASTE_SETTLE_MS = 800,
    LONGEST_PASTE_SETTLE_MS = 5000,
    /* A program that fails sooner than this has not worked on the prompt in its argument. */
    FALSE_START_MS = 1000,
    DOUBT_MS = 10000,
    /* Linux refuses to start a program with an argument of 128 KiB. */
    MAX_ARGUMENT_BYTES = 120 * 1024,
};

static const char CONVERSATION[] = "terminal";
static const char COMPLETED[] = "end_turn";
static const char CURSOR_AT_HOME[] = "\033[1;1R";

static const AgentProfile *profile_of(const terminal_program_t *program)
{
    return program->spec.start->profile;
}

static void review_soon(terminal_program_t *program)
{
    if (!program->review_is_near && !program->stopping) {
        program->review_is_near = true;
        alarm_after(program->review, REVIEW_MS);
    }
}

/* If that time is yet to come, there is another review then. */
static bool has_passed(terminal_program_t *program, int64_t since_ms, int64_t duration_ms)
{
    int64_t left_ms = since_ms + duration_ms - clock_monotonic_ms();
    if (left_ms > 0 && !program->review_is_near) {
        alarm_after(program->review, left_ms);
    }
    return left_ms <= 0;
}

void dialogue_enter(terminal_program_t *program, program_state_t state)
{
    program->state = state;
    program->state_since_ms = clock_monotonic_ms();
    review_soon(program);
}

static int64_t quiet_ms_of(const terminal_program_t *program)
{
    return profile_of(program)->quiet_ms ? profile_of(program)->quiet_ms : DEFAULT_QUIET_MS;
}

static bool shows_pattern(const terminal_program_t *program)
{
    const char *pattern = profile_of(program)->ready_pattern;
    return !text_empty(pattern) && passthrough_shows(pattern, buffer_text(&program->recent.text));
}

/* What the program showed before this input says nothing about whether it is done with it. */
static void send_and_watch(terminal_program_t *program, const char *bytes, size_t size)
{
    pty_write(program->pty, bytes, size);
    plain_text_clear(&program->recent);
    program->quiet_since_ms = clock_monotonic_ms();
    review_soon(program);
}

void dialogue_ask_for_prompt(terminal_program_t *program)
{
    /* A new process knows nothing of its predecessor's turns. */
    bool lost =
        program->state == PROGRAM_STARTING && !text_empty(program->spec.start->conversation);
    dialogue_enter(program, PROGRAM_AWAITING_PROMPT);
    program->spec.events->on_ready(program->spec.context, CONVERSATION, lost);
}

static bool has_started(terminal_program_t *program)
{
    if (!program->pty) {
        return true;
    }
    if (!text_empty(profile_of(program)->ready_pattern)) {
        return shows_pattern(program);
    }
    int64_t least_ms = program->recent.text.size ? 0 : MUTE_START_MS;
    return has_passed(program, program->quiet_since_ms, MAX(quiet_ms_of(program), least_ms));
}

static void start_with_argument(terminal_program_t *program, const char *text)
{
    if (strlen(text) > MAX_ARGUMENT_BYTES) {
        program_fail(program, FAILURE_FACTS__CAUSE__PROMPT_TOO_LARGE, "too long for an argument");
    } else if (program_spawn(program, text)) {
        dialogue_enter(program, PROGRAM_SUBMITTED);
    } else {
        program_fail(program, FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED, strerror(errno));
    }
}

void dialogue_prompt(driver_t *driver, const char *text)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    if (!program->pty) {
        start_with_argument(program, text);
        return;
    }
    arena_t *arena = program->prompt_arena;
    arena_reset(arena);
    const char *paste = paste_clean(arena, text);
    program->pasted = paste;
    program->doubt_noticed = false;
    bool line_mode = pty_is_in_line_mode(program->pty);
    if (line_mode && !paste_fits_line_mode(paste)) {
        program_fail(program, FAILURE_FACTS__CAUSE__PROMPT_TOO_LARGE, "a line is too long");
        return;
    }
    /* A plain reader of lines would take the marks for text, and one line needs none. */
    if (!line_mode || program->recent.wants_bracketed_paste || strchr(paste, '\n')) {
        paste = arena_printf(arena, PASTE_START "%s" PASTE_END, paste);
    }
    plain_text_keep_last_line(&program->record);
    dialogue_enter(program, PROGRAM_PASTING);
    program->quiet_since_ms = program->state_since_ms;
    pty_write(program->pty, paste, strlen(paste));
}

static bool has_digested_paste(terminal_program_t *program)
{
    if (pty_has_unread_input(program->pty)) {
        program->state_since_ms = clock_monotonic_ms();
        program->quiet_since_ms = program->state_since_ms;
        review_soon(program);
    }
    /* A program with an animation is never quiet. */
    return has_passed(program, program->state_since_ms, LONGEST_PASTE_SETTLE_MS) ||
           has_passed(program, program->quiet_since_ms, PASTE_SETTLE_MS);
}

/* Only ever once: a second Enter could submit something else, or answer a question. */
static void press_enter(terminal_program_t *program)
{
    program->echo = pty_is_in_line_mode(program->pty)
                        ? NULL
                        : plain_text_read(&program->record, program->prompt_arena);
    program->looked_ready_at_enter = shows_pattern(program);
    /* In line mode, the program has been answering the paste's earlier lines. */
    if (program->echo || !strchr(program->pasted, '\n')) {
        plain_text_clear(&program->record);
    }
    dialogue_enter(program, PROGRAM_SUBMITTED);
    send_and_watch(program, "\r", 1);
}

static bool has_taken_prompt(terminal_program_t *program)
{
    const char *output = buffer_text(&program->recent.text);
    if (text_blank(output)) {
        return false;
    }
    if (!program->pasted) {
        return has_passed(program, program->state_since_ms, FALSE_START_MS);
    }
    if (!program->echo || (!program->looked_ready_at_enter && shows_pattern(program))) {
        return true;
    }
    arena_t *arena = arena_new();
    bool is_echo = paste_is_echo(arena, output, program->pasted, program->echo);
    arena_destroy(&arena);
    return !is_echo;
}

static void await_answer(terminal_program_t *program)
{
    if (has_taken_prompt(program)) {
        dialogue_enter(program, PROGRAM_WORKING);
        transcript_note_answer(program->spec.transcript);
    } else if (program->pasted && !program->doubt_noticed &&
               has_passed(program, program->state_since_ms, DOUBT_MS)) {
        program->doubt_noticed = true;
        transcript_notice(program->spec.transcript,
                          "The program has shown no sign of taking the prompt. "
                          "Attach to its terminal to see whether it waits for Enter.");
    }
    program->spec.events->on_activity(program->spec.context);
}

static bool has_finished_turn(terminal_program_t *program)
{
    const AgentProfile *profile = profile_of(program);
    bool has_pattern = !text_empty(profile->ready_pattern);
    /* Such a program usually exits when it is done, and may think in silence until then. */
    if (!has_pattern && !profile->quiet_ms && passthrough_takes_argument(profile)) {
        return false;
    }
    return !program->holds_enter &&
           has_passed(program, program->quiet_since_ms, quiet_ms_of(program)) &&
           (!has_pattern || shows_pattern(program));
}

static void record_turn(terminal_program_t *program, Message__Kind kind)
{
    arena_t *arena = arena_new();
    Message entry = MESSAGE__INIT;
    entry.kind = kind;
    entry.text = text_trim(arena, plain_text_read(&program->record, arena));
    if (!text_empty(entry.text)) {
        transcript_add(program->spec.transcript, &entry);
    }
    arena_destroy(&arena);
}

static void end_turn(terminal_program_t *program)
{
    record_turn(program, MESSAGE__KIND__AGENT);
    dialogue_enter(program, PROGRAM_IDLE);
    program->spec.events->on_turn_ended(program->spec.context, COMPLETED);
}

void dialogue_review(void *context)
{
    terminal_program_t *program = context;
    program->review_is_near = false;
    if (program->state == PROGRAM_STARTING && has_started(program)) {
        dialogue_ask_for_prompt(program);
    } else if (program->state == PROGRAM_PASTING && has_digested_paste(program)) {
        press_enter(program);
    } else if (program->state == PROGRAM_SUBMITTED) {
        await_answer(program);
    } else if (program->state >= PROGRAM_WORKING && has_finished_turn(program)) {
        end_turn(program);
    }
    if (program->pty) {
        dialogue_pass_keys(program);
    }
}

void dialogue_on_output(void *context, const char *bytes, size_t size)
{
    terminal_program_t *program = context;
    program->quiet_since_ms = clock_monotonic_ms();
    screen_show(program->screen, bytes, size);
    plain_text_feed(&program->record, bytes, size);
    plain_text_feed(&program->recent, bytes, size);
    /* Some programs give up unless a terminal answers. A person's would do so itself. */
    if (program->recent.asks_for_cursor && !pty_unsent_bytes(program->pty) &&
        program->driver.attended_until_ms < program->quiet_since_ms) {
        pty_write(program->pty, CURSOR_AT_HOME, strlen(CURSOR_AT_HOME));
    }
    program->recent.asks_for_cursor = false;
    review_soon(program);
    if (!program->stopping) {
        program->spec.events->on_activity(program->spec.context);
    }
}

static void report_line(terminal_program_t *program, const char *author)
{
    program->holds_enter = true;
    program->driver.waits_for_person = true;
    if (program->state == PROGRAM_IDLE) {
        plain_text_keep_last_line(&program->record);
        dialogue_enter(program, PROGRAM_WORKING);
    }
    program->spec.events->on_line_typed(program->spec.context, author);
}

void dialogue_pass_keys(terminal_program_t *program)
{
    /* Keys wait while a prompt or a cancel is on its way, so that they cannot mix with it. */
    if (program->stopping || program->holds_enter || program->state == PROGRAM_AWAITING_PROMPT ||
        program->state == PROGRAM_PASTING || program->state == PROGRAM_CANCELLING) {
        return;
    }
    buffer_t keys = {0};
    const char *author = keyboard_take_until_enter(&program->keyboard, &keys);
    /* An answer to a question that the program asks as it starts is no turn. */
    while (author && program->state == PROGRAM_STARTING) {
        keyboard_take_enter(&program->keyboard, &keys);
        author = keyboard_take_until_enter(&program->keyboard, &keys);
    }
    pty_write(program->pty, keys.bytes, keys.size);
    buffer_free(&keys);
    if (author) {
        report_line(program, author);
    }
}

void dialogue_release_line(driver_t *driver)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    program->holds_enter = false;
    driver->waits_for_person = false;
    buffer_t enter = {0};
    keyboard_take_enter(&program->keyboard, &enter);
    if (program->state != PROGRAM_CANCELLING) {
        send_and_watch(program, enter.bytes, enter.size);
    }
    buffer_free(&enter);
    review_soon(program);
    dialogue_pass_keys(program);
}

void dialogue_cancel(driver_t *driver)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    /* Text that was never submitted would stay in the program, and join the next prompt. */
    if (program->state == PROGRAM_PASTING) {
        program->spec.events->on_hung_up(program->spec.context);
        return;
    }
    dialogue_enter(program, PROGRAM_CANCELLING);
    send_and_watch(program, "\003", 1);
}

void dialogue_on_exit(terminal_program_t *program, bool succeeded)
{
    if (program->state < PROGRAM_SUBMITTED) {
        return;
    }
    if (succeeded && !program->stopping) {
        end_turn(program);
    } else {
        /* A notice is no answer, so a prompt that was never taken is kept for a retry. */
        record_turn(program, program->state == PROGRAM_SUBMITTED ? MESSAGE__KIND__NOTICE
                                                                 : MESSAGE__KIND__AGENT);
    }
}
