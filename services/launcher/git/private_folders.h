/* The folders of tasks without repositories. One that its agents leave empty is renamed for the
 * next such task: that costs a third of making one, and leaves no trail of empty folders. Its own
 * task gets an empty folder at the same path whenever it starts again. */
#pragma once

#include <stdbool.h>

typedef struct private_folders private_folders_t;

private_folders_t *private_folders_new(void);
void private_folders_destroy(private_folders_t **folders);

/* Until each claim is released, nothing at `path` is given to another task. */
void private_folders_claim(private_folders_t *folders, const char *path);
void private_folders_release(private_folders_t *folders, const char *path);
/* Sees to it that a claimed path exists: what is there, else a vacant folder, else a new one. */
bool private_folders_provide(private_folders_t *folders, const char *path);
