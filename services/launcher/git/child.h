/* Runs one program for a job, which waits until the program and its descendants are gone. */
#pragma once

#include "services/launcher/git/job.h"

typedef struct child child_t;

typedef struct {
    const char *const *arguments;
    const char *const *environment;
    const char *folder;
    int input;           /* a descriptor, or -1 */
    int output;          /* a descriptor, or -1 to collect the output */
    bool only_chats;     /* its output is no result, and is collected with its messages */
    size_t output_limit; /* it is stopped once more than this is collected; if 0, the default */
    int64_t timeout_s;
} child_spec_t;

typedef struct {
    bool succeeded;
    process_end_t end;
    int64_t timed_out_s; /* the limit, if it was reached */
    bool overflowed;
    char *output; /* followed by a NUL */
    size_t output_size;
    const char *messages;        /* the last whole lines of its standard error */
    const char *credential_name; /* that it signed in with, or NULL */
} outcome_t;

/* The outcome lives in the job's arena. A job that is not ok runs nothing. */
outcome_t child_run(job_t *job, const child_spec_t *spec);
/* Asks first, so that git removes its lock files, and kills soon after. */
void child_stop(child_t *child);
void child_destroy(child_t **child);
