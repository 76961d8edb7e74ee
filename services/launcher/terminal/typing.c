/* People's keys on their way to a terminal program. An Enter waits until the engine knows of it. */
#include "services/launcher/terminal/program.h"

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

void typing_pass_keys(terminal_program_t *program)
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

void typing_release_line(driver_t *driver)
{
    terminal_program_t *program = (terminal_program_t *)driver;
    program->holds_enter = false;
    driver->waits_for_person = false;
    buffer_t enter = {0};
    keyboard_take_enter(&program->keyboard, &enter);
    if (program->state != PROGRAM_CANCELLING) {
        dialogue_send_and_watch(program, enter.bytes, enter.size);
    }
    buffer_free(&enter);
    dialogue_review_soon(program);
    typing_pass_keys(program);
}
