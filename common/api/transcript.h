/* Puts a transcript's messages together from the entries that are stored and streamed. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

typedef struct transcript transcript_t;

/* The transcript and its messages live in the arena. */
transcript_t *transcript_new(arena_t *arena);

/* Copies what it needs of the entry, and returns the entry's message as it now stands.
 * A continuation's text is appended, and the other fields that it sets replace the message's, one
 * by one inside `tool_call`. The message keeps its first `seq` and `created_at`. A continuation of
 * an unknown message starts it. The cost is linear in the entries' total size. */
Message *transcript_add(transcript_t *transcript, const Message *entry);

/* In the order of their first entries. */
Message **transcript_messages(const transcript_t *transcript, size_t *count);
