/* Imported prompts call tools by another product's names, such as `step_complete_kandev`. */
#pragma once

#include "common/base/arena.h"

/* A paragraph that says which of Slipway's tools those are, or "" if the prompts name none. */
const char *tool_names_note(arena_t *arena, const char *workflow_prompt, const char *step_prompt);
