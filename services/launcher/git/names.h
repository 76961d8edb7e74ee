/* Names for branches, folders and refs, made of characters that are safe in all three. Pure. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

/* slipway/fix-login-3f2a9c, from the title and the end of the row's id. Attempts count from 1, and
 * later ones add their number. */
const char *name_branch(arena_t *arena, const char *title, const char *row_id, int attempt);
/* A checkout's folder, after its repository. Attempts are as above. */
const char *name_folder(arena_t *arena, const char *repository_name, int attempt);
/* Hexadecimal digits that stand for any text. */
const char *name_digest(arena_t *arena, const char *text);
/* A full SHA-1 or SHA-256 object name. */
bool name_is_object(const char *text);

enum {
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64
};
