/* Where `slipway up` keeps an instance, and how the other commands find it there. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

/* The operator's token. */
#define DATA_FILE_TOKEN "token"
/* Each gateway's http://HOST:PORT, one a line. */
#define DATA_FILE_URL "url"
/* In the default folder: a symbolic link to the folder of an instance that runs elsewhere. */
#define DATA_LINK_CURRENT "current"

/* $XDG_DATA_HOME/slipway, else ~/.local/share/slipway. NULL if there is no home folder. */
const char *data_folder_default(arena_t *arena);
/* `flag` unless it is empty, else SLIPWAY_DATA_DIR, else the default. */
const char *data_folder_choose(arena_t *arena, const char *flag);

/* Marks the folder as in use until the returned descriptor is closed or the process ends.
 * -1 with errno set on failure: EAGAIN if another instance has it. */
int data_folder_lock(arena_t *arena, const char *folder);
/* The folder of the running instance that a command should talk to, or NULL. Only when no folder
 * was named does it follow DATA_LINK_CURRENT. */
const char *data_folder_find_running(arena_t *arena, const char *flag);
/* The trimmed contents of a small file in the folder, or "". */
const char *data_folder_read(arena_t *arena, const char *folder, const char *name);
