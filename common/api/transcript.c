#include "common/api/transcript.h"

#include "common/base/proto.h"
#include "common/base/text.h"

#include <string.h>

enum {
    FIRST_SLOT_COUNT = 16
};

typedef struct {
    Message *message; /* NULL in a free slot */
    char *text;
    size_t text_size;
    size_t text_capacity;
} slot_t;

struct transcript {
    arena_t *arena;
    Message **messages;
    size_t count;
    slot_t *slots;     /* by id, with linear probing; never more than half full */
    size_t slot_count; /* a power of two */
};

transcript_t *transcript_new(arena_t *arena)
{
    transcript_t *transcript = ARENA_NEW(arena, transcript_t);
    transcript->arena = arena;
    transcript->slot_count = FIRST_SLOT_COUNT;
    transcript->slots = ARENA_ARRAY(arena, slot_t, FIRST_SLOT_COUNT);
    return transcript;
}

/* Ids are Slipway's own and random, so a plain hash (FNV-1a) spreads them. */
static slot_t *slot_for(const transcript_t *transcript, const char *id)
{
    uint64_t hash = 0xCBF29CE484222325U;
    for (const char *letter = id; *letter; letter++) {
        hash = (hash ^ (unsigned char)*letter) * 0x100000001B3U;
    }
    for (;; hash++) {
        slot_t *slot = &transcript->slots[hash & (transcript->slot_count - 1)];
        if (!slot->message || text_equal(slot->message->id, id)) {
            return slot;
        }
    }
}

static void grow_slots(transcript_t *transcript)
{
    const slot_t *old = transcript->slots;
    size_t old_count = transcript->slot_count;
    transcript->slot_count *= 2;
    transcript->slots = ARENA_ARRAY(transcript->arena, slot_t, transcript->slot_count);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].message) {
            *slot_for(transcript, old[i].message->id) = old[i];
        }
    }
}

static void append_text(arena_t *arena, slot_t *slot, const char *text)
{
    size_t size = strlen(text);
    if (slot->text_size + size >= slot->text_capacity) {
        slot->text_capacity = 2 * slot->text_size + size + 1;
        char *larger = arena_alloc(arena, slot->text_capacity);
        slot->text = memcpy(larger, slot->message->text, slot->text_size);
    }
    memcpy(slot->text + slot->text_size, text, size + 1);
    slot->text_size += size;
    slot->message->text = slot->text;
}

static void replace_tool_call(ToolCall *call, const ToolCall *update)
{
    call->title = text_or(update->title, call->title);
    call->kind = text_or(update->kind, call->kind);
    call->status = text_or(update->status, call->status);
    call->input = text_or(update->input, call->input);
    call->output = text_or(update->output, call->output);
}

static void replace_fields(Message *message, const Message *update)
{
    message->session_id = text_or(update->session_id, message->session_id);
    message->status = update->status ? update->status : message->status;
    message->author = text_or(update->author, message->author);
    message->answer = text_or(update->answer, message->answer);
    message->usage = update->usage ? update->usage : message->usage;
    message->error = update->error ? update->error : message->error;
    if (update->n_options) {
        message->options = update->options;
        message->n_options = update->n_options;
    }
    if (!message->tool_call) {
        message->tool_call = update->tool_call;
    } else if (update->tool_call) {
        replace_tool_call(message->tool_call, update->tool_call);
    }
}

Message *transcript_add(transcript_t *transcript, const Message *entry)
{
    arena_t *arena = transcript->arena;
    if (2 * transcript->count >= transcript->slot_count) {
        grow_slots(transcript);
    }
    Message without_text = *entry;
    without_text.text = "";
    without_text.continues = false;
    Message *copy = proto_copy(arena, &without_text);

    slot_t *slot = slot_for(transcript, copy->id);
    if (entry->continues && slot->message) {
        replace_fields(slot->message, copy);
    } else {
        *slot = (slot_t){.message = copy};
        ARENA_PUSH(arena, transcript->messages, transcript->count, copy);
    }
    append_text(arena, slot, text_or(entry->text, ""));
    return slot->message;
}

Message **transcript_messages(const transcript_t *transcript, size_t *count)
{
    *count = transcript->count;
    return transcript->messages;
}
