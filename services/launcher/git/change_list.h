/* Reads what `git diff-tree -r -z --raw --numstat` printed. Pure. */
#pragma once

#include "common/base/arena.h"
#include "proto/api.pb-c.h"

typedef struct {
    FileChange *file;     /* its names are safe to show, and tell any two files apart */
    const char *name;     /* as on the disk */
    const char *old_name; /* the same as `name`, unless it was renamed */
    char letter;          /* git's, for the status */
} change_t;

typedef struct {
    change_t *items;
    size_t count;
} change_list_t;

/* `entries` are the NUL-terminated parts of the output. */
change_list_t change_list_read(arena_t *arena, const char *const *entries, size_t count);
/* Marks the changes that touch one of these names, which it sorts. */
void change_list_mark_uncommitted(const change_list_t *changes, const char **names, size_t count);
