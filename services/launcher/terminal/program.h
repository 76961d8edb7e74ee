/* One terminal program. terminal.c starts and ends it, and dialogue.c takes it through its turns,
 * with prompts from submission.c and keys from typing.c.
 *
 *   STARTING -> AWAITING_PROMPT -> PASTING -> SUBMITTED -> WORKING -> IDLE
 *                     ^                                       ^        |
 *                     |                                       +- line -+
 *                     +------------------- Offer ----------------------+
 *
 * A program that takes its prompt as an argument is started on the way to SUBMITTED. */
#pragma once

#include "common/service/alarm.h"
#include "services/launcher/execution/driver.h"
#include "services/launcher/terminal/keyboard.h"
#include "services/launcher/terminal/plain_text.h"
#include "services/launcher/terminal/screens.h"

typedef enum {
    PROGRAM_STARTING,
    PROGRAM_AWAITING_PROMPT,
    PROGRAM_IDLE,
    PROGRAM_PASTING,   /* Enter waits until the program has digested the paste */
    PROGRAM_SUBMITTED, /* the program has yet to show that it took the prompt */
    PROGRAM_WORKING,
    PROGRAM_CANCELLING,
} program_state_t;

typedef struct {
    driver_t driver;
    driver_spec_t spec;
    arena_t *arena;
    pty_t *pty; /* NULL until it is started */
    screen_t *screen;
    bool stopping;

    program_state_t state;
    int64_t state_since_ms;
    int64_t quiet_since_ms;
    alarm_t *review;
    bool review_is_near;

    plain_text_t record; /* of this turn */
    plain_text_t recent; /* since the latest Enter: where the ready pattern is looked for */
    keyboard_t keyboard;
    bool holds_enter; /* until the engine knows of the line */

    /* Of the prompt that is being delivered. */
    arena_t *prompt_arena;
    const char *pasted; /* NULL if it was an argument */
    const char *echo;   /* NULL if the kernel did the echoing */
    bool looked_ready_at_enter;
    bool doubt_noticed;
} terminal_program_t;

/* False, with errno set, if the system lacks the resources. */
bool program_spawn(terminal_program_t *program, const char *prompt);
void program_fail(const terminal_program_t *program, FailureFacts__Cause cause,
                  const char *evidence);

void dialogue_enter(terminal_program_t *program, program_state_t state);
void dialogue_review(void *context);
void dialogue_review_soon(terminal_program_t *program);
/* If that time is yet to come, there is another review then. */
bool dialogue_has_passed(terminal_program_t *program, int64_t since_ms, int64_t duration_ms);
bool dialogue_shows_pattern(const terminal_program_t *program);
/* What the program showed before this input says nothing about whether it is done with it. */
void dialogue_send_and_watch(terminal_program_t *program, const char *bytes, size_t size);
void dialogue_on_output(void *context, const char *bytes, size_t size);
void dialogue_ask_for_prompt(terminal_program_t *program);
void dialogue_cancel(driver_t *driver);
/* Records the turn that the program's end has cut short, or completed. */
void dialogue_on_exit(terminal_program_t *program, bool succeeded);

void submission_begin(driver_t *driver, const char *text);
bool submission_is_digested(terminal_program_t *program);
void submission_press_enter(terminal_program_t *program);
void submission_await_answer(terminal_program_t *program);

void typing_pass_keys(terminal_program_t *program);
void typing_release_line(driver_t *driver);
