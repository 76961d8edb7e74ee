/* What a command is, and what it is given when it runs. command/table.c lists them all. */
#pragma once

#include "common/base/settings.h"
#include "services/cli/client/client.h"

enum {
    EXIT_INTERRUPTED = 130
};

/* A flag or a positional argument. A list of them ends with a zeroed one. */
typedef struct {
    const char *name;  /* "--base", or "TASK" for a positional argument */
    const char *value; /* "BRANCH", for a flag that takes a value */
    const char *help;
    const char *field; /* the request field that it fills, if the command has an `operation` */
    bool optional;     /* for a positional argument; flags always are */
    bool repeats;
    bool from_stdin; /* "-" stands for standard input */
} parameter_t;

#define PARAMETERS(...) ((const parameter_t[]){__VA_ARGS__, {0}})

/* A whole id, or its end as `slipway task list` shows it. Commands always see the whole id. */
/* clang-format off */
#define TASK_PARAMETER {.name = "TASK", .field = "task_id", .help = "A task's id, or the end of it"}
/* clang-format on */

typedef struct {
    const parameter_t *parameter;
    const char *value; /* "true" for a switch */
} argument_t;

typedef struct command command_t;

typedef struct {
    arena_t *arena;
    const command_t *command;
    argument_t *arguments;
    size_t argument_count;
    bool json;
    const char *workspace; /* "" unless given */
    client_t *client;
    int exit_status; /* for a command that fails without returning a problem */
} invocation_t;

/* It has a `main`, a `run`, or else an `operation` and a `print`. A list ends with a zeroed one. */
struct command {
    const char *name; /* "task list" */
    const char *summary;
    const char *details; /* a paragraph for --help */
    const parameter_t *parameters;
    bool hidden;
    bool offline; /* it needs no instance, and has no client */

    /* Takes over: argv[0] is the command's name, and no instance is looked for. */
    int (*main)(int argc, char **argv);
    /* Runs with a client and checked arguments. The caller prints the problem. */
    Problem *(*run)(invocation_t *invocation);

    /* Called with the parameters' fields. A list is followed to its end, or to `limit`. */
    const char *operation;
    /* Adds to the request what no parameter can say. May be NULL. */
    Problem *(*prepare)(invocation_t *invocation, call_t *call);
    /* Shows the result to a person; with --json the API's own reply is printed instead. */
    void (*print)(invocation_t *invocation, const void *result);
    /* Shows, in place of the usual error, that no instance could serve. May be NULL. */
    void (*report_outage)(invocation_t *invocation, const Problem *problem);
};

/* The value given for the parameter with that name, or NULL. */
const char *invocation_value(const invocation_t *invocation, const char *name);
/* Every value given for a parameter that repeats. Returns their number. */
size_t invocation_values(const invocation_t *invocation, const char *name, const char ***values);
/* A mistake in the command line: exit status 2, and a pointer to --help. */
Problem *usage_problem(arena_t *arena, const char *format, ...) PRINTF_LIKE(2);
MUST_CHECK Problem *invocation_get_task(invocation_t *invocation, const char *task_id, Task **task);
