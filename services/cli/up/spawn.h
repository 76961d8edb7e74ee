/* Starts a direct child that has a session of its own, and dies with this process. */
#pragma once

#include "common/base/problem.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *const *arguments;   /* NULL-terminated; the first is a path */
    const char *const *environment; /* NULL-terminated */
    /* Optional. Runs first in the child, which holds only its three standard descriptors. */
    Problem *(*prepare)(arena_t *arena, const void *context);
    /* Runs in the child in place of a program, and returns its exit status. */
    int (*main)(arena_t *arena, const void *context);
    const void *context;
    int orphan_signal; /* what it gets if this process is killed */
} spawn_t;

/* `output` takes the child's standard output and error, and says why if it cannot start; with -1
 * it shares ours. Returns -1 with errno set if there is no child. */
pid_t spawn_start(const spawn_t *spawn, int output);
/* Starts the child and waits. True if it succeeded. */
MUST_CHECK bool spawn_run(const spawn_t *spawn, int output);
/* Waits for any child of ours. True if it succeeded. */
MUST_CHECK bool spawn_wait(pid_t child);
