/* Gathers an execution's transcript entries into Outputs of bounded size. All text that it is
 * given must be valid UTF-8. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/id.h"
#include "proto/bus.pb-c.h"

/* An Output is sent once it has this much, and streamed text is split to fit. */
enum {
    TRANSCRIPT_OUTPUT_BYTES = 256 * 1024
};

/* Takes the arena that the output lives in. */
typedef void transcript_sink_fn(void *context, arena_t **arena, Report__Output *output);

/* Set `sink` and `context`, and leave the rest zeroed. */
typedef struct {
    transcript_sink_fn *sink;
    void *context;
    /* The agent has put something in the transcript since this turn began. */
    bool answered;

    arena_t *arena;
    Report__Output *output; /* NULL while nothing is gathered */
    size_t gathered_bytes;
    Message *growing; /* the gathered entry that `growing_text` belongs to */
    buffer_t growing_text;
    Message__Kind stream_kind; /* of the message that the next chunk may continue */
    char stream_id[ID_TEXT_SIZE];
    bool has_tool_call; /* in any turn */
} transcript_t;

void transcript_free(transcript_t *transcript);

/* Consecutive chunks of one kind make one message. */
void transcript_stream(transcript_t *transcript, Message__Kind kind, const char *chunk);
/* The next chunk starts a new message. */
void transcript_break(transcript_t *transcript);
/* Copies the entry, which is small enough for one Output. It gets an id if it has none. */
void transcript_add(transcript_t *transcript, const Message *entry);
void transcript_notice(transcript_t *transcript, const char *text);

void transcript_begin_turn(transcript_t *transcript);
/* The agent has taken the prompt up, though it has nothing for the transcript yet. */
void transcript_note_answer(transcript_t *transcript);
/* The agent has answered the prompt, though it may have said nothing. Flushes. */
void transcript_end_turn(transcript_t *transcript);
/* Hands what is gathered, if anything, to the sink. */
void transcript_flush(transcript_t *transcript);

/* The text, or its start followed by a line that says how much is left out. */
const char *transcript_abridge(arena_t *arena, const char *text, size_t max_bytes);
/* The same, for a text of `whole_size` bytes of which only the start was kept. */
const char *transcript_mark_cut(arena_t *arena, const char *start, size_t whole_size);
