/* A process on a pseudo-terminal. */
#pragma once

#include "services/launcher/guardian/process.h"

#include <event2/event.h>
#include <stddef.h>

typedef struct pty pty_t;

typedef struct {
    int columns;
    int rows;
} pty_size_t;

typedef struct {
    void (*on_output)(void *context, const char *bytes, size_t size);
    /* Follows the last output. Only it may destroy the pty. */
    process_ended_fn *on_gone;
    void *context;
} pty_handlers_t;

/* Ignores the spec's descriptors. NULL, with errno set, if the system has no terminal to spare. */
pty_t *pty_start(struct event_base *loop, guardian_t *guardian, process_spec_t spec,
                 pty_size_t size, pty_handlers_t handlers);
void pty_destroy(pty_t **pty);

/* Queues what the terminal cannot take yet. The caller bounds that, with pty_unsent_bytes. */
void pty_write(pty_t *pty, const char *bytes, size_t size);
size_t pty_unsent_bytes(const pty_t *pty);
/* Some input is still to be sent, or the program has yet to read it. */
bool pty_has_unread_input(const pty_t *pty);
/* The kernel edits and echoes the input, and the program reads whole lines. */
bool pty_is_in_line_mode(const pty_t *pty);
void pty_resize(pty_t *pty, pty_size_t size);
void pty_pause(pty_t *pty, bool paused);

/* Closes the terminal, which sends the program SIGHUP. */
void pty_hang_up(pty_t *pty);
/* NULL once it is gone. */
process_t *pty_process(const pty_t *pty);
