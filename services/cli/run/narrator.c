#include "services/cli/run/narrator.h"

#include "common/base/text.h"
#include "services/cli/terminal/progress.h"

enum {
    MAX_TITLE_BYTES = 300
};

void narrator_pause(narrator_t *narrator)
{
    progress_clear();
    if (narrator->line_is_open) {
        fputc('\n', narrator->answers);
        fflush(narrator->answers);
        narrator->line_is_open = false;
    }
}

static void tell_answer(narrator_t *narrator, arena_t *scratch, const Message *entry)
{
    if (text_empty(entry->text)) {
        return;
    }
    progress_clear();
    if (!text_equal(narrator->speaking_id, entry->id)) {
        narrator_pause(narrator);
        narrator->speaking_id = arena_text(narrator->arena, entry->id);
    }
    output_text(scratch, narrator->answers, STYLE_PLAIN, entry->text);
    fflush(narrator->answers);
    narrator->line_is_open = !text_ends_with(entry->text, "\n");
    narrator->activity = NULL;
}

static void tell_aside(narrator_t *narrator, arena_t *scratch, style_t style, const char *mark,
                       const char *text)
{
    if (!text_blank(text)) {
        narrator_pause(narrator);
        output_note(scratch, style, "%s%s", mark, text_trim(scratch, text));
    }
}

/* A call is announced once it runs, since agents revise its title while it is pending. */
static void tell_tool_call(narrator_t *narrator, arena_t *scratch, const Message *entry,
                           const Message *message)
{
    const ToolCall *call = message->tool_call;
    const char *title = text_or(call ? call->title : "", text_or(message->text, "tool call"));
    const char *line = text_printable(scratch, text_cut(scratch, title, MAX_TITLE_BYTES), false);
    const char *status = entry->tool_call ? entry->tool_call->status : "";
    bool announced = text_in_list(entry->id, narrator->announced_calls, narrator->announced_count);
    if (text_equal(status, "failed")) {
        tell_aside(narrator, scratch, STYLE_ALERT, "✗ failed: ", line);
    } else if (!announced && !text_empty(status) && !text_equal(status, "pending")) {
        tell_aside(narrator, scratch, STYLE_DIM, "• ", line);
        ARENA_PUSH(narrator->arena, narrator->announced_calls, narrator->announced_count,
                   arena_text(narrator->arena, entry->id));
    } else if (!entry->continues) {
        narrator_pause(narrator);
    }
    bool ended =
        call && (text_equal(call->status, "completed") || text_equal(call->status, "failed"));
    narrator->activity = ended ? NULL : title;
}

void narrator_tell(narrator_t *narrator, arena_t *scratch, const Message *entry,
                   const Message *message)
{
    switch (message->kind) {
    case MESSAGE__KIND__AGENT:
        tell_answer(narrator, scratch, entry);
        break;
    case MESSAGE__KIND__THOUGHT:
        narrator_pause(narrator);
        narrator->activity = "thinking";
        break;
    case MESSAGE__KIND__TOOL_CALL:
        tell_tool_call(narrator, scratch, entry, message);
        break;
    case MESSAGE__KIND__NOTICE:
    case MESSAGE__KIND__PLAN:
        tell_aside(narrator, scratch, STYLE_DIM, "", entry->text);
        break;
    case MESSAGE__KIND__USER:
        tell_aside(narrator, scratch, STYLE_BOLD, "> ", narrator->shows_prompts ? entry->text : "");
        break;
    default:
        break;
    }
}
