/* An agent's request for permission, in a person's terms. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

/* The option that an answer means: its id, its number, yes, always or no. NULL if none. */
const PermissionOption *permission_choose(arena_t *arena, const Message *request,
                                          const char *answer);
/* Its text, or else the title of its tool call. */
const char *message_title(const Message *message);
/* The request and its numbered options, on standard error. */
void permission_describe(arena_t *arena, const Message *request);
/* The command that answers it from elsewhere. */
const char *permission_command(arena_t *arena, const Message *request);
