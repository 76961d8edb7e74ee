/* Small operations on files, whose failures name the file and the cause. */
#pragma once

#include "common/base/problem.h"

#include <stdbool.h>

/* The words given, followed by what errno says. */
Problem *system_problem(arena_t *arena, const char *format, ...) PRINTF_LIKE(2);

/* Makes the folder and its missing parents, for their owner alone. */
MUST_CHECK Problem *folder_make(arena_t *arena, const char *path);
/* Removes whatever it can of a folder, following no link. */
void folder_remove(const char *path);

bool file_exists(const char *path);
/* The whole of a file of at most 64 KiB, or NULL. */
const char *file_read(arena_t *arena, const char *path);
/* Opens with O_WRONLY and `flags`, and writes once. False with errno set on failure. */
MUST_CHECK bool file_write(const char *path, int flags, const char *text);
/* Readers, and a crash, find the old contents or the new. The mode is 0600. */
MUST_CHECK Problem *file_replace(arena_t *arena, const char *path, const char *text);
/* Renames, and waits until that is on the disk. */
MUST_CHECK Problem *file_rename(arena_t *arena, const char *from, const char *to);

/* `path`, which may be NULL, is `real_path` once its links are followed. */
bool path_leads_to(const char *path, const char *real_path);
/* The absolute path of the program that a shell would run for this name, or NULL. */
const char *program_on_path(arena_t *arena, const char *name);
