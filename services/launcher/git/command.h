/* git and a few other programs, as steps of a job. git never prompts, and runs no hooks. */
#pragma once

#include "services/launcher/git/child.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Where and how git runs. Copy one and change a field for a variant. */
typedef struct {
    const char *folder;
    const char *git_dir;          /* if NULL, git finds it from the folder */
    bool has_files;               /* the folder is the working tree of `git_dir` */
    const char *index;            /* in place of the usual one */
    const char *const *variables; /* further NAME=value, which win over the usual ones */
    const char *const *wrapper;   /* a command that takes git's as its further arguments */
    bool remote;                  /* it may wait for a network */
    int64_t timeout_s;            /* if 0, the setting */
    const char *input;
    size_t input_size;
    const int *output;   /* a descriptor that takes the output */
    size_t output_limit; /* as in child_spec_t */
} place_t;

/* Leaves it to the caller to judge the outcome. */
outcome_t git_run(job_t *job, const place_t *place, const char *const *arguments);

/* Gives the output without its last newline, or fails the job and gives NULL. */
#define GIT(job, place, ...) git_require(job, place, WORDS(__VA_ARGS__))
const char *git_require(job_t *job, const place_t *place, const char *const *arguments);

/* The same for a question: an exit code is a "no", which gives NULL and fails nothing. */
#define GIT_ASK(job, place, ...) git_ask(job, place, WORDS(__VA_ARGS__))
const char *git_ask(job_t *job, const place_t *place, const char *const *arguments);

/* The NUL-terminated entries that a command prints. None if it fails, which fails the job. */
typedef struct {
    const char **items;
    size_t count;
} entries_t;
#define GIT_LIST(job, place, ...) command_entries(job, git_run(job, place, WORDS(__VA_ARGS__)))
entries_t command_entries(job_t *job, outcome_t outcome);

/* Runs a system tool, for work on the disk that would hold up the loop. */
#define TOOL(job, ...) tool_run(job, WORDS(__VA_ARGS__))
outcome_t tool_run(job_t *job, const char *const *arguments);

/* Fails the job with the cause that the outcome shows. Always returns false. */
bool command_fail(job_t *job, const outcome_t *outcome);
/* The same, with a cause that the caller knows. A time-out stays a time-out. */
bool command_fail_as(job_t *job, const outcome_t *outcome, FailureFacts__Cause cause,
                     const char *ref);
