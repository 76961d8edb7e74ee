/* Puts an agent's request for permission to the user, and reads the answer. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>

typedef enum {
    REPLY_NOT_YET,
    REPLY_READ,
    REPLY_NEVER
} reply_state_t;

enum {
    MAX_REPLY_BYTES = 256
};

/* A line of standard input. Zero it before each. */
typedef struct {
    char text[MAX_REPLY_BYTES];
    size_t size;
} reply_t;

/* The option that an answer means: its id, its number, yes, always or no. NULL if none. */
const PermissionOption *permission_choose(arena_t *arena, const Message *request,
                                          const char *answer);
/* Its text, or else the title of its tool call. */
const char *message_title(const Message *message);
/* The request and its numbered options, on standard error. */
void permission_describe(arena_t *arena, const Message *request);
/* The command that answers it from elsewhere. */
const char *permission_command(arena_t *arena, const Message *request);

/* Never blocks, and never reads past the line's end. */
reply_state_t reply_read(reply_t *reply);
