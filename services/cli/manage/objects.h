/* What the commands for repositories, agents, workflows, workspaces and tokens share. */
#pragma once

#include "services/cli/command/command.h"
#include "services/cli/terminal/grid.h"

/* clang-format off */
#define OBJECT_PARAMETER {.name = "NAME", .field = "id", .help = "Its name or id"}
/* clang-format on */

/* A list's grid, or `when_empty` on standard error if it has only its heading. */
void print_list(const grid_t *grid, const char *when_empty);
void print_removed(invocation_t *invocation, const void *result);
/* A `prepare` for updates: refuses one that names nothing to change. */
Problem *require_change(invocation_t *invocation, call_t *call);

/* Every item of a list operation in the workspace, or NULL if they cannot be read. */
const void *objects_list(invocation_t *invocation, const char *operation, const char *workspace);
/* The name of the item with that id, or else the id. `list` may be NULL. */
const char *objects_name(const void *list, const char *id);
