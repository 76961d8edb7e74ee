/* Collects what a child prints into a file of bounded size. One log serves all its restarts. */
#pragma once

#include "common/base/arena.h"

#include <event2/event.h>

typedef struct child_log child_log_t;
/* `line` has no newline, and lasts only for the call. */
typedef void child_log_line_fn(void *context, const char *line);

/* NULL with errno set on failure. The log lives in the arena. */
child_log_t *child_log_open(arena_t *arena, struct event_base *loop, const char *path,
                            child_log_line_fn *on_line, void *context);
void child_log_close(child_log_t **log);

/* The descriptor that the child writes to. */
int child_log_input(const child_log_t *log);
/* Takes in what has been written so far, without waiting for the loop. */
void child_log_drain(child_log_t *log);
