/* The operations that are offered as tools. Their fields, schemas and roles are those of the table
 * of operations; only the words for a model are kept here. */
#pragma once

#include "common/api/operations.h"

/* In create_task, what REST calls the description. */
#define TOOL_PROMPT_FIELD "prompt"

/* NULL if no tool has that name. */
const operation_t *tool_operation(const char *name);
/* The tools that the role allows, as a JSON array that the caller frees. */
char *tools_describe(Token__Role role);
