#include "services/cli/run/permission.h"

#include "common/base/text.h"
#include "services/cli/run/tool_input.h"
#include "services/cli/terminal/output.h"

#include <strings.h>

static const char *kind_meant(const char *answer)
{
    static const struct {
        const char *word;
        const char *kind;
    } WORDS[] = {{"y", "allow_once"},        {"yes", "allow_once"}, {"a", "allow_always"},
                 {"always", "allow_always"}, {"n", "reject_once"},  {"no", "reject_once"}};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strcasecmp(answer, WORDS[i].word) == 0) {
            return WORDS[i].kind;
        }
    }
    return answer;
}

const PermissionOption *permission_choose(arena_t *arena, const Message *request,
                                          const char *answer)
{
    answer = text_trim(arena, answer);
    if (text_empty(answer)) {
        return NULL;
    }
    /* Numbers come first, since they are what the user was shown. */
    int64_t number = 0;
    if (text_to_integer(answer, &number) && number >= 1 && (size_t)number <= request->n_options) {
        return request->options[number - 1];
    }
    const PermissionOption *of_kind = NULL;
    for (size_t i = 0; i < request->n_options; i++) {
        if (text_equal(request->options[i]->option_id, answer)) {
            return request->options[i];
        }
        if (!of_kind && text_equal(request->options[i]->kind, kind_meant(answer))) {
            of_kind = request->options[i];
        }
    }
    return of_kind;
}

const char *message_title(const Message *message)
{
    return text_or(message->text, message->tool_call ? message->tool_call->title : "");
}

void permission_describe(arena_t *arena, const Message *request)
{
    output_note(arena, STYLE_ALERT, "The agent asks for permission: %s",
                text_printable(arena, message_title(request), false));
    /* Whole, because the user is about to approve it. */
    if (request->tool_call) {
        output_styled_line(
            arena, stderr, STYLE_DIM,
            tool_input_describe(arena, request->tool_call->input, message_title(request)));
    }
    for (size_t i = 0; i < request->n_options; i++) {
        const PermissionOption *option = request->options[i];
        output_note(arena, STYLE_PLAIN, "  %zu. %s", i + 1,
                    text_printable(arena, text_or(option->name, option->option_id), false));
    }
}

const char *permission_command(arena_t *arena, const Message *request)
{
    return arena_printf(arena, "slipway task permit %s NUMBER --message %s", request->task_id,
                        request->id);
}
