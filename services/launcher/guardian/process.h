/* Child processes. The guardian starts them, so that none outlives the launcher or its lease. */
#pragma once

#include <stdbool.h>

typedef struct guardian guardian_t;
typedef struct process process_t;

typedef struct {
    const char *const *arguments;   /* NULL-terminated; the first is looked up in the PATH below */
    const char *const *environment; /* NULL-terminated NAME=value: all that the child gets */
    const char *folder;
    /* Standard input, output and error; -1 is /dev/null. The caller still owns them, and may
     * close them as soon as process_start returns. */
    int descriptors[3];
    /* It leads a session, whose controlling terminal is its standard input. */
    bool on_terminal;
} process_spec_t;

typedef struct {
    int start_error; /* an errno, if it never ran */
    int exit_code;
    int signal_number;
} process_end_t;

/* Called once, from the loop, when the process and all its descendants are gone. The process_t is
 * freed afterwards. */
typedef void process_ended_fn(void *context, process_end_t end);

process_t *process_start(guardian_t *guardian, const process_spec_t *spec, process_ended_fn *ended,
                         void *context);
/* Sends SIGTERM to its process group. */
void process_terminate(process_t *process);
/* Kills it and all its descendants. */
void process_kill(process_t *process);
