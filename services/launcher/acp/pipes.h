/* A child process whose standard input and output carry lines, and never block the loop. */
#pragma once

#include "common/base/buffer.h"
#include "services/launcher/guardian/process.h"
#include "services/launcher/host.h"

enum {
    PIPES_MAX_LINE_BYTES = 32 << 20
};

typedef struct pipes pipes_t;

/* Only on_gone may destroy the pipes. */
typedef struct {
    /* Without its newline. It lasts only for the call. */
    void (*on_line)(void *context, const char *line, size_t size);
    /* Follows the lines of one read. */
    void (*on_read)(void *context);
    /* A line is too long, or the child has left too much unread. */
    void (*on_overflow)(void *context);
    void (*on_hung_up)(void *context);
    /* `last_words` is the end of its standard error, in whole lines. */
    void (*on_gone)(void *context, process_end_t end, const char *last_words);
    void *context;
} pipes_handlers_t;

/* Fills in the spec's descriptors. NULL, with errno set, if there are none to be had. */
pipes_t *pipes_start(const host_t *host, process_spec_t spec, pipes_handlers_t handlers);
/* Before on_gone, this is only for a launcher that is about to destroy its guardian. */
void pipes_destroy(pipes_t **pipes);

/* Takes the bytes, and leaves the buffer empty. */
void pipes_write(pipes_t *pipes, buffer_t *bytes);
void pipes_pause(pipes_t *pipes, bool paused);
/* Closes the child's input. Its output is thrown away from now on, and only on_gone follows. */
void pipes_close(pipes_t *pipes);
/* NULL once it is gone. */
process_t *pipes_process(const pipes_t *pipes);
