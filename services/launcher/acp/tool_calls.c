#include "services/launcher/acp/tool_calls.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/acp/content.h"
#include "services/launcher/acp/wire.h"

enum {
    MAX_REMEMBERED_CALLS = 1024,
    MAX_ID_BYTES = 512,
    MAX_WORD_BYTES = 64,
    MAX_TITLE_BYTES = 4096,
    MAX_BODY_BYTES = 64 * 1024,
};

/* Codex sends what a command prints only in pieces, which make the output when the call ends. */
typedef struct {
    buffer_t start;
    size_t whole_size;
} printed_t;

typedef struct {
    arena_t *arena;
    const char *message_id;
    ToolCall *known; /* without its output, and without its input once it has finished */
    printed_t printed;
} call_t;

static void free_call(void **call)
{
    buffer_free(&((call_t *)*call)->printed.start);
    arena_t *arena = ((call_t *)*call)->arena;
    arena_destroy(&arena);
}

void tool_calls_forget(tool_calls_t *calls)
{
    zhashx_destroy(&calls->by_id);
}

static void append_marked(buffer_t *text, char mark, const char *lines)
{
    while (*lines) {
        size_t size = strcspn(lines, "\n");
        buffer_append(text, &mark, 1);
        buffer_append(text, lines, size);
        buffer_append_text(text, "\n");
        lines += size + (lines[size] == '\n');
    }
}

static const char *show_content(arena_t *arena, const json_t *content)
{
    buffer_t text = {0};
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *part = json_array_get(content, i);
        if (text.size && text.bytes[text.size - 1] != '\n') {
            buffer_append_text(&text, "\n");
        }
        if (text_equal(wire_text(part, "type"), "diff")) {
            buffer_printf(&text, "+++ %s\n", wire_text(part, "path"));
            append_marked(&text, '-', wire_text(part, "oldText"));
            append_marked(&text, '+', wire_text(part, "newText"));
        } else {
            buffer_append_text(&text, content_text(json_object_get(part, "content")));
        }
    }
    return buffer_finish(&text, arena);
}

/* Only the fields that the update gives. */
static ToolCall *read_update(arena_t *arena, const json_t *update)
{
    const json_t *input = json_object_get(update, "rawInput");
    const char *output = show_content(arena, json_object_get(update, "content"));
    if (text_empty(output)) {
        output = wire_show(arena, json_object_get(update, "rawOutput"));
    }
    ToolCall *call = PROTO_NEW(arena, tool_call);
    call->title = transcript_abridge(arena, wire_text(update, "title"), MAX_TITLE_BYTES);
    call->kind = text_cut(arena, wire_text(update, "kind"), MAX_WORD_BYTES);
    call->status = text_cut(arena, wire_text(update, "status"), MAX_WORD_BYTES);
    if (!json_is_object(input) || json_object_size(input)) {
        call->input = transcript_abridge(arena, wire_show(arena, input), MAX_BODY_BYTES);
    }
    call->output = transcript_abridge(arena, output, MAX_BODY_BYTES);
    return call;
}

static const char *id_of(arena_t *arena, const json_t *update)
{
    return text_cut(arena, wire_text(update, "toolCallId"), MAX_ID_BYTES);
}

static call_t *find(const tool_calls_t *calls, arena_t *arena, const json_t *update)
{
    return calls->by_id ? zhashx_lookup(calls->by_id, id_of(arena, update)) : NULL;
}

ToolCall *tool_calls_describe(const tool_calls_t *calls, arena_t *arena, const json_t *update)
{
    ToolCall *call = read_update(arena, update);
    const call_t *earlier = find(calls, arena, update);
    if (earlier) {
        call->title = text_or(call->title, earlier->known->title);
        call->kind = text_or(call->kind, earlier->known->kind);
        call->status = text_or(call->status, earlier->known->status);
        call->input = text_or(call->input, earlier->known->input);
    }
    call->status = text_or(call->status, "pending");
    return call;
}

static bool has_finished(const ToolCall *call)
{
    return text_equal(call->status, "completed") || text_equal(call->status, "failed");
}

static void gather_printed(printed_t *printed, arena_t *arena, const json_t *update)
{
    const json_t *extensions = json_object_get(update, "_meta");
    const char *piece = wire_text(json_object_get(extensions, "terminal_output_delta"), "data");
    if (*piece && printed->whole_size < MAX_BODY_BYTES) {
        buffer_append_text(&printed->start,
                           text_cut(arena, piece, MAX_BODY_BYTES - printed->whole_size));
    }
    printed->whole_size += strlen(piece);
}

/* Takes `printed`. */
static void remember(tool_calls_t *calls, const char *id, const char *message_id, ToolCall state,
                     printed_t printed)
{
    state.output = "";
    if (has_finished(&state)) {
        state.input = "";
    }
    arena_t *arena = arena_new();
    call_t *call = ARENA_NEW(arena, call_t);
    *call = (call_t){arena, arena_text(arena, message_id), proto_copy(arena, &state), printed};
    if (calls->by_id && zhashx_size(calls->by_id) >= MAX_REMEMBERED_CALLS) {
        tool_calls_forget(calls);
    }
    if (!calls->by_id) {
        calls->by_id = table_new();
        zhashx_set_destructor(calls->by_id, free_call);
    }
    zhashx_update(calls->by_id, id, call);
}

void tool_calls_update(tool_calls_t *calls, transcript_t *transcript, const json_t *update)
{
    arena_t *arena = arena_new();
    call_t *earlier = find(calls, arena, update);
    ToolCall *state = tool_calls_describe(calls, arena, update);
    printed_t first = {0};
    printed_t *printed = earlier ? &earlier->printed : &first;
    gather_printed(printed, arena, update);
    if (printed->whole_size && has_finished(state)) {
        state->output =
            transcript_mark_cut(arena, buffer_finish(&printed->start, arena), printed->whole_size);
        printed->whole_size = 0;
    }
    ToolCall news = *state;
    if (earlier && text_equal(news.input, earlier->known->input)) {
        news.input = "";
    }
    Message entry = MESSAGE__INIT;
    entry.id = earlier ? earlier->message_id : id_new(arena);
    entry.kind = MESSAGE__KIND__TOOL_CALL;
    entry.continues = earlier != NULL;
    entry.tool_call = &news;
    if (!earlier || !text_empty(state->output) || !proto_equal(state, earlier->known)) {
        transcript_add(transcript, &entry);
        printed_t moved = *printed;
        *printed = (printed_t){0};
        remember(calls, id_of(arena, update), entry.id, *state, moved);
    }
    arena_destroy(&arena);
}
