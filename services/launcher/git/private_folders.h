/* The folders of tasks without repositories. One whose agents only talked is renamed for the
 * next such task, which is cheaper than making one and leaves no trail of empty folders. Its own
 * task gets an empty folder at the same path whenever it starts again. */
#pragma once

#include <stdbool.h>

typedef struct private_folders private_folders_t;
typedef struct private_folder private_folder_t;

private_folders_t *private_folders_new(void);
void private_folders_destroy(private_folders_t **folders);

/* Until each claim is released, nothing at `path` is given to another task. */
private_folder_t *private_folders_claim(private_folders_t *folders, const char *path);
/* A folder in which a tool has run is never passed on, even if it is empty: a container or a
 * terminal multiplexer may still work in it. */
void private_folders_release(private_folders_t *folders, private_folder_t *folder, bool ran_tools);
/* Sees to it that a claimed path exists: what is there, else a vacant folder, else a new one.
 * Returns the path, which lasts as long as the claim, or NULL. */
const char *private_folders_provide(private_folders_t *folders, private_folder_t *folder);
