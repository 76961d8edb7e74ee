/* A terminal program says neither that it is ready nor that it is done, so this infers both. */
#include "common/api/passthrough.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/launcher/terminal/program.h"

#include <string.h>
#include <sys/param.h>

enum {
    REVIEW_MS = 50,
    DEFAULT_QUIET_MS = 2000,
    /* A program that has printed nothing is more likely loading than waiting. */
    MUTE_START_MS = 3000,
};

static const char CONVERSATION[] = "terminal";
static const char COMPLETED[] = "end_turn";
static const char CURSOR_AT_HOME[] = "\033[1;1R";

static const AgentProfile *profile_of(const terminal_program_t *program)
{
    return program->spec.start->profile;
}

void dialogue_review_soon(terminal_program_t *program)
{
    if (!program->review_is_near && !program->stopping) {
        program->review_is_near = true;
        alarm_after(program->review, REVIEW_MS);
    }
}

bool dialogue_has_passed(terminal_program_t *program, int64_t since_ms, int64_t duration_ms)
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
    dialogue_review_soon(program);
}

static int64_t quiet_ms_of(const terminal_program_t *program)
{
    return profile_of(program)->quiet_ms ? profile_of(program)->quiet_ms : DEFAULT_QUIET_MS;
}

bool dialogue_shows_pattern(const terminal_program_t *program)
{
    const char *pattern = profile_of(program)->ready_pattern;
    return !text_empty(pattern) && passthrough_shows(pattern, buffer_text(&program->recent.text));
}

void dialogue_send_and_watch(terminal_program_t *program, const char *bytes, size_t size)
{
    pty_write(program->pty, bytes, size);
    plain_text_clear(&program->recent);
    program->quiet_since_ms = clock_monotonic_ms();
    dialogue_review_soon(program);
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
        return dialogue_shows_pattern(program);
    }
    int64_t least_ms = program->recent.text.size ? 0 : MUTE_START_MS;
    return dialogue_has_passed(program, program->quiet_since_ms,
                               MAX(quiet_ms_of(program), least_ms));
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
           dialogue_has_passed(program, program->quiet_since_ms, quiet_ms_of(program)) &&
           (!has_pattern || dialogue_shows_pattern(program));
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
    } else if (program->state == PROGRAM_PASTING && submission_is_digested(program)) {
        submission_press_enter(program);
    } else if (program->state == PROGRAM_SUBMITTED) {
        submission_await_answer(program);
    } else if (program->state >= PROGRAM_WORKING && has_finished_turn(program)) {
        end_turn(program);
    }
    if (program->pty) {
        typing_pass_keys(program);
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
    dialogue_review_soon(program);
    if (!program->stopping) {
        program->spec.events->on_activity(program->spec.context);
    }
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
    dialogue_send_and_watch(program, "\003", 1);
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
