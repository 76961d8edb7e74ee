#include "services/cli/run/asker.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/run/permission.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

typedef enum {
    ANSWER_NOT_YET,
    ANSWER_READ,
    ANSWER_NEVER
} answer_state_t;

void asker_add(asker_t *asker, const Message *request)
{
    ARENA_PUSH(asker->arena, asker->requests, asker->request_count, request);
}

int asker_descriptor(const asker_t *asker)
{
    return asker->question && !asker->input_ended ? STDIN_FILENO : -1;
}

static bool asks_at_terminal(const asker_t *asker)
{
    return asker->question && !asker->input_ended && isatty(STDIN_FILENO);
}

void asker_drop_question(asker_t *asker)
{
    if (asks_at_terminal(asker)) {
        fputc('\n', stderr);
    }
    asker->question = NULL;
}

static void prompt(asker_t *asker, arena_t *scratch)
{
    asker->answer_size = 0;
    if (asks_at_terminal(asker)) {
        output_text(scratch, stderr, STYLE_BOLD, "Answer with a number, y or n: ");
    } else {
        output_note(scratch, STYLE_PLAIN, "Waiting for an answer. Give it with: %s",
                    permission_command(scratch, asker->question));
    }
}

static void ask_next_question(asker_t *asker, arena_t *scratch, narrator_t *narrator)
{
    while (!asker->question && asker->next_request < asker->request_count) {
        const Message *request = asker->requests[asker->next_request++];
        asker->question = request->status == MESSAGE__STATUS__PENDING ? request : NULL;
    }
    if (!asker->question) {
        return;
    }
    if (asks_at_terminal(asker)) {
        /* A job in the background would be stopped for touching its terminal. */
        pid_t foreground = tcgetpgrp(STDIN_FILENO);
        asker->input_ended = foreground > 0 && foreground != getpgrp();
    }
    if (asks_at_terminal(asker)) {
        /* What was typed before the question cannot be its answer. */
        tcflush(STDIN_FILENO, TCIFLUSH);
    }
    narrator_pause(narrator);
    permission_describe(scratch, asker->question);
    prompt(asker, scratch);
}

/* Byte by byte, so that the next line is left for the next question. */
static answer_state_t read_answer(asker_t *asker)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (poll(&input, 1, 0) > 0) {
        char byte = 0;
        if (read(STDIN_FILENO, &byte, 1) != 1) {
            return asker->answer_size > 0 ? ANSWER_READ : ANSWER_NEVER;
        }
        if (byte == '\n') {
            return ANSWER_READ;
        }
        if (asker->answer_size == sizeof asker->answer) {
            return ANSWER_NEVER;
        }
        asker->answer[asker->answer_size++] = byte;
    }
    return ANSWER_NOT_YET;
}

static void send_answer(asker_t *asker, arena_t *scratch)
{
    const char *answer = arena_copy(scratch, asker->answer, asker->answer_size);
    const PermissionOption *option = permission_choose(scratch, asker->question, answer);
    if (!option) {
        if (!text_blank(answer)) {
            output_note(scratch, STYLE_ALERT, "\"%s\" is none of the options.", answer);
        }
        prompt(asker, scratch);
        return;
    }
    AnswerPermissionRequest *request = PROTO_NEW(scratch, answer_permission_request);
    request->task_id = asker->question->task_id;
    request->message_id = asker->question->id;
    request->option_id = option->option_id;
    Problem *problem = client_call(asker->client, scratch, "answer_permission", request, NULL);
    if (problem) {
        output_problem(scratch, problem, false);
        /* A script's next line was meant for the next request, not for this one. */
        asker->input_ended = !asks_at_terminal(asker);
        prompt(asker, scratch);
        return;
    }
    output_note(scratch, STYLE_DIM, "Answered: %s", text_or(option->name, option->option_id));
    asker->question = NULL;
}

void asker_forget_if_settled(asker_t *asker, arena_t *scratch)
{
    if (asker->question && asker->question->status != MESSAGE__STATUS__PENDING) {
        bool answered = asker->question->status == MESSAGE__STATUS__ANSWERED;
        asker_drop_question(asker);
        output_note(scratch, STYLE_DIM, "The request %s.",
                    answered ? "was answered elsewhere" : "has expired");
    }
}

void asker_advance(asker_t *asker, arena_t *scratch, narrator_t *narrator)
{
    answer_state_t state = asker_descriptor(asker) >= 0 ? read_answer(asker) : ANSWER_NOT_YET;
    if (state == ANSWER_READ) {
        send_answer(asker, scratch);
    } else if (state == ANSWER_NEVER) {
        bool was_at_terminal = asks_at_terminal(asker);
        asker->input_ended = true;
        if (was_at_terminal) {
            fputc('\n', stderr);
            prompt(asker, scratch);
        }
    }
    if (!asker->question) {
        ask_next_question(asker, scratch, narrator);
    }
}
