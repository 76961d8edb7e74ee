/* Folders that may lack their parents. */
#pragma once

#include "common/base/arena.h"

/* Makes a folder and its missing parents, for their owner alone. Returns NULL, or the first of them
 * that could not be made, with errno set. */
const char *folder_path_make(arena_t *arena, const char *path);
