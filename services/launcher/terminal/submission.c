/* Getting a prompt into a terminal program, and telling whether the program took it. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/launcher/terminal/paste.h"
#include "services/launcher/terminal/program.h"

#include <errno.h>
#include <string.h>

enum {
    /* Programs take an Enter that closely follows a paste for a part of it. */
    PASTE_SETTLE_MS = 800,
    LONGEST_PASTE_SETTLE_MS = 5000,
    /* A program that fails sooner than this has not worked on the prompt in its argument. */
    FALSE_START_MS = 1000,
    DOUBT_MS = 10000,
    /* Linux refuses to start a program with an argument of 128 KiB. */
    MAX_ARGUMENT_BYTES = 120 * 1024,
};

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

void submission_begin(driver_t *driver, const char *text)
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

bool submission_is_digested(terminal_program_t *program)
{
    if (pty_has_unread_input(program->pty)) {
        program->state_since_ms = clock_monotonic_ms();
        program->quiet_since_ms = program->state_since_ms;
        dialogue_review_soon(program);
    }
    /* A program with an animation is never quiet. */
    return dialogue_has_passed(program, program->state_since_ms, LONGEST_PASTE_SETTLE_MS) ||
           dialogue_has_passed(program, program->quiet_since_ms, PASTE_SETTLE_MS);
}

/* Only ever once: a second Enter could submit something else, or answer a question. */
void submission_press_enter(terminal_program_t *program)
{
    program->echo = pty_is_in_line_mode(program->pty)
                        ? NULL
                        : plain_text_read(&program->record, program->prompt_arena);
    program->looked_ready_at_enter = dialogue_shows_pattern(program);
    /* In line mode, the program has been answering the paste's earlier lines. */
    if (program->echo || !strchr(program->pasted, '\n')) {
        plain_text_clear(&program->record);
    }
    dialogue_enter(program, PROGRAM_SUBMITTED);
    dialogue_send_and_watch(program, "\r", 1);
}

static bool has_taken_prompt(terminal_program_t *program)
{
    const char *output = buffer_text(&program->recent.text);
    if (text_blank(output)) {
        return false;
    }
    if (!program->pasted) {
        return dialogue_has_passed(program, program->state_since_ms, FALSE_START_MS);
    }
    if (!program->echo || (!program->looked_ready_at_enter && dialogue_shows_pattern(program))) {
        return true;
    }
    arena_t *arena = arena_new();
    bool is_echo = paste_is_echo(arena, output, program->pasted, program->echo);
    arena_destroy(&arena);
    return !is_echo;
}

void submission_await_answer(terminal_program_t *program)
{
    if (has_taken_prompt(program)) {
        dialogue_enter(program, PROGRAM_WORKING);
        transcript_note_answer(program->spec.transcript);
    } else if (program->pasted && !program->doubt_noticed &&
               dialogue_has_passed(program, program->state_since_ms, DOUBT_MS)) {
        program->doubt_noticed = true;
        transcript_notice(program->spec.transcript,
                          "The program has shown no sign of taking the prompt. "
                          "Attach to its terminal to see whether it waits for Enter.");
    }
    program->spec.events->on_activity(program->spec.context);
}
