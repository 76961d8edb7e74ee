#include "services/launcher/acp/updates.h"

#include "common/base/text.h"
#include "services/launcher/acp/content.h"
#include "services/launcher/acp/wire.h"

enum {
    MAX_PLAN_BYTES = 256 * 1024,
    MAX_NOTICE_BYTES = 8192,
    MAX_CURRENCY_BYTES = 8
};

static void keep(json_t **kept, json_t *value)
{
    json_incref(value);
    json_decref(*kept);
    *kept = value;
}

void updates_free(updates_t *updates)
{
    updates_begin_turn(updates);
}

void updates_begin_turn(updates_t *updates)
{
    tool_calls_forget(&updates->tool_calls);
    keep(&updates->chunk_message_id, NULL);
    keep(&updates->plan, NULL);
    keep(&updates->usage, NULL);
}

static void take_chunk(updates_t *updates, Message__Kind kind, const json_t *update)
{
    json_t *message_id = json_object_get(update, "messageId");
    if (json_is_string(message_id) && !json_equal(message_id, updates->chunk_message_id)) {
        keep(&updates->chunk_message_id, message_id);
        transcript_break(updates->transcript);
    }
    transcript_stream(updates->transcript, kind, content_text(json_object_get(update, "content")));
}

static void add_text(const updates_t *updates, Message__Kind kind, buffer_t *text, size_t max_bytes)
{
    arena_t *arena = arena_new();
    Message entry = MESSAGE__INIT;
    entry.kind = kind;
    entry.text = transcript_abridge(arena, buffer_text(text), max_bytes);
    if (text->size) {
        transcript_add(updates->transcript, &entry);
    }
    arena_destroy(&arena);
    buffer_free(text);
}

/* Each version of the plan is a message of its own, as a Markdown task list. */
static void take_plan(updates_t *updates, json_t *plan)
{
    if (json_equal(plan, updates->plan)) {
        return;
    }
    keep(&updates->plan, plan);
    buffer_t text = {0};
    buffer_append_text(&text, wire_text(plan, "content"));
    const json_t *entries = json_object_get(plan, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *status = wire_text(entry, "status");
        buffer_printf(&text, "- [%c] %s%s\n", text_equal(status, "completed") ? 'x' : ' ',
                      wire_text(entry, "content"),
                      text_equal(status, "in_progress") ? " (in progress)" : "");
    }
    add_text(updates, MESSAGE__KIND__PLAN, &text, MAX_PLAN_BYTES);
}

static void take_notice(const updates_t *updates, const json_t *update)
{
    buffer_t text = {0};
    buffer_append_text(&text, wire_text(update, "title"));
    const char *description = wire_text(update, "description");
    if (*description) {
        buffer_printf(&text, "%s%s", text.size ? "\n" : "", description);
    }
    add_text(updates, MESSAGE__KIND__NOTICE, &text, MAX_NOTICE_BYTES);
}

static void take_usage(updates_t *updates, json_t *update)
{
    if (!wire_has(update, "cost") && wire_has(updates->usage, "cost")) {
        json_object_set(update, "cost", json_object_get(updates->usage, "cost"));
    }
    keep(&updates->usage, update);
}

void updates_take(updates_t *updates, json_t *update)
{
    const char *kind = wire_text(update, "sessionUpdate");
    if (text_equal(kind, "agent_message_chunk")) {
        take_chunk(updates, MESSAGE__KIND__AGENT, update);
    } else if (text_equal(kind, "agent_thought_chunk")) {
        take_chunk(updates, MESSAGE__KIND__THOUGHT, update);
    } else if (text_equal(kind, "tool_call") || text_equal(kind, "tool_call_update")) {
        tool_calls_update(&updates->tool_calls, updates->transcript, update);
    } else if (text_equal(kind, "plan")) {
        take_plan(updates, update);
    } else if (text_equal(kind, "plan_update")) {
        take_plan(updates, json_object_get(update, "plan"));
    } else if (text_equal(kind, "notice")) {
        take_notice(updates, update);
    } else if (text_equal(kind, "usage_update")) {
        take_usage(updates, update);
    }
}

void updates_end_turn(updates_t *updates, const json_t *result)
{
    const json_t *tokens = json_object_get(result, "usage");
    if (!updates->usage && !json_is_object(tokens)) {
        return;
    }
    arena_t *arena = arena_new();
    Usage usage = USAGE__INIT;
    usage.input_tokens = wire_integer(tokens, "inputTokens");
    usage.output_tokens = wire_integer(tokens, "outputTokens");
    usage.context_used = wire_integer(updates->usage, "used");
    usage.context_size = wire_integer(updates->usage, "size");
    const json_t *cost = json_object_get(updates->usage, "cost");
    double total = json_number_value(json_object_get(cost, "amount"));
    if (total > 0) {
        usage.cost = total >= updates->cost_recorded ? total - updates->cost_recorded : total;
        usage.currency = text_cut(arena, wire_text(cost, "currency"), MAX_CURRENCY_BYTES);
        updates->cost_recorded = total;
    }
    Message entry = MESSAGE__INIT;
    entry.kind = MESSAGE__KIND__USAGE;
    entry.usage = &usage;
    transcript_add(updates->transcript, &entry);
    arena_destroy(&arena);
}
