/* Every command of the `slipway` program. */
#pragma once

#include "services/cli/command/command.h"

/* The first word of commands that have two. */
typedef struct {
    const char *name;
    const char *summary;
} command_group_t;

/* Ends with a zeroed group. */
extern const command_group_t COMMAND_GROUPS[];

/* In the order of the help. NULL past the last. */
const command_t *command_at(size_t index);
/* Each returns NULL if there is none of that name. */
const command_t *command_find(const char *name);
const command_group_t *command_group_find(const char *name);
/* Whether the group's help lists it; with NULL for the group, whether the overview does. */
bool command_is_listed_in(const command_t *command, const command_group_t *group);
