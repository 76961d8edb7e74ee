#include "services/launcher/execution/transcript.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"

#include <string.h>

/* An id, a time and the framing. */
enum {
    ENTRY_OVERHEAD_BYTES = 64
};

void transcript_free(transcript_t *transcript)
{
    arena_destroy(&transcript->arena);
    buffer_free(&transcript->growing_text);
}

static arena_t *open_output(transcript_t *transcript)
{
    if (!transcript->output) {
        transcript->arena = arena_new();
        transcript->output = PROTO_NEW(transcript->arena, report__output);
    }
    return transcript->arena;
}

static void stop_growing(transcript_t *transcript)
{
    if (transcript->growing) {
        transcript->growing->text = buffer_finish(&transcript->growing_text, transcript->arena);
        transcript->growing = NULL;
    }
}

void transcript_flush(transcript_t *transcript)
{
    Report__Output *output = transcript->output;
    if (output) {
        stop_growing(transcript);
        output->from_turn = transcript->answered;
        transcript->output = NULL;
        transcript->gathered_bytes = 0;
        transcript->sink(transcript->context, &transcript->arena, output);
    }
}

static void count_gathered(transcript_t *transcript, size_t size)
{
    transcript->gathered_bytes += size;
    if (transcript->gathered_bytes >= TRANSCRIPT_OUTPUT_BYTES) {
        transcript_flush(transcript);
    }
}

static void push(transcript_t *transcript, Message *entry)
{
    if (text_empty(entry->id)) {
        entry->id = id_new(transcript->arena);
    }
    entry->created_at = clock_now_us();
    transcript->answered |= entry->kind != MESSAGE__KIND__NOTICE;
    transcript->has_tool_call |= entry->kind == MESSAGE__KIND__TOOL_CALL;
    transcript->gathered_bytes += ENTRY_OVERHEAD_BYTES;
    PROTO_PUSH(transcript->arena, transcript->output, entries, entry);
}

void transcript_break(transcript_t *transcript)
{
    stop_growing(transcript);
    transcript->stream_kind = MESSAGE__KIND__NO_KIND;
}

static void start_growing(transcript_t *transcript, Message__Kind kind)
{
    arena_t *arena = open_output(transcript);
    Message *entry = PROTO_NEW(arena, message);
    entry->kind = kind;
    entry->continues = transcript->stream_kind == kind;
    if (entry->continues) {
        entry->id = arena_text(arena, transcript->stream_id);
    }
    push(transcript, entry);
    memcpy(transcript->stream_id, entry->id, ID_TEXT_SIZE);
    transcript->stream_kind = kind;
    transcript->growing = entry;
}

void transcript_stream(transcript_t *transcript, Message__Kind kind, const char *chunk)
{
    while (*chunk) {
        if (transcript->stream_kind != kind) {
            transcript_break(transcript);
        }
        if (!transcript->growing) {
            start_growing(transcript, kind);
        }
        size_t size = strnlen(chunk, TRANSCRIPT_OUTPUT_BYTES);
        while (((unsigned char)chunk[size] & 0xC0) == 0x80) { /* inside a character */
            size++;
        }
        buffer_append(&transcript->growing_text, chunk, size);
        count_gathered(transcript, size);
        chunk += size;
    }
}

void transcript_add(transcript_t *transcript, const Message *entry)
{
    /* News of an earlier message does not interrupt a sentence. */
    if (!entry->continues) {
        transcript_break(transcript);
    }
    push(transcript, proto_copy(open_output(transcript), entry));
    count_gathered(transcript, message__get_packed_size(entry));
}

void transcript_notice(transcript_t *transcript, const char *text)
{
    Message entry = MESSAGE__INIT;
    entry.kind = MESSAGE__KIND__NOTICE;
    entry.text = text;
    transcript_add(transcript, &entry);
}

void transcript_begin_turn(transcript_t *transcript)
{
    transcript_flush(transcript);
    transcript_break(transcript);
    transcript->answered = false;
}

void transcript_note_answer(transcript_t *transcript)
{
    if (!transcript->answered) {
        transcript->answered = true;
        open_output(transcript);
    }
}

void transcript_end_turn(transcript_t *transcript)
{
    transcript_note_answer(transcript);
    transcript_flush(transcript);
    transcript_break(transcript);
}

const char *transcript_abridge(arena_t *arena, const char *text, size_t max_bytes)
{
    size_t size = strlen(text);
    return size <= max_bytes ? text
                             : transcript_mark_cut(arena, text_cut(arena, text, max_bytes), size);
}

const char *transcript_mark_cut(arena_t *arena, const char *start, size_t whole_size)
{
    size_t missing = whole_size - strlen(start);
    return missing ? arena_printf(arena, "%s\n[%zu more bytes are left out]", start, missing)
                   : arena_text(arena, start);
}
