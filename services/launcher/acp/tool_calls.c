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

typedef struct {
    arena_t *arena;
    const char *message_id;
    ToolCall *known; /* without its output, and without its input once it has finished */
} call_t;

static void free_call(void **call)
{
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

static const call_t *find(const tool_calls_t *calls, arena_t *arena, const json_t *update)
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

static void remember(tool_calls_t *calls, const char *id, const char *message_id, ToolCall state)
{
    state.output = "";
    if (text_equal(state.status, "completed") || text_equal(state.status, "failed")) {
        state.input = "";
    }
    arena_t *arena = arena_new();
    call_t *call = ARENA_NEW(arena, call_t);
    *call = (call_t){arena, arena_text(arena, message_id), proto_copy(arena, &state)};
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
    const call_t *earlier = find(calls, arena, update);
    const ToolCall *state = tool_calls_describe(calls, arena, update);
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
        remember(calls, id_of(arena, update), entry.id, *state);
    }
    arena_destroy(&arena);
}
