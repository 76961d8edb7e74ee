/* One empty folder, made between launches. Renaming it is always quick, while making one takes
 * over a millisecond on an ext4 disk that has just had many files deleted. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

typedef struct spare_folder spare_folder_t;

spare_folder_t *spare_folder_new(struct event_base *loop, const char *root);
void spare_folder_destroy(spare_folder_t **spare);

/* Sees to it that `path` exists: the spare, else a new private folder, else what is there. */
bool spare_folder_place(spare_folder_t *spare, const char *path);
