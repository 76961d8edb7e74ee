/* The values that a parameter may take, some of which only the running instance knows. */
#pragma once

#include "services/cli/command/command.h"

typedef struct {
    arena_t *arena;
    const char *lead;  /* what stays before each candidate, such as "--agent=" */
    const char *typed; /* what each must begin with */
    size_t count;
    /* As given earlier in the line, or NULL. */
    const char *data_dir;
    const char *workspace;
} candidates_t;

/* Prints it, if it suits what was typed. */
void candidates_offer(candidates_t *candidates, const char *text, const char *description);
/* Returns whether a file's name would do too. */
bool candidates_offer_values(candidates_t *candidates, const command_t *command,
                             const parameter_t *parameter);
