/* The input of a tool call, for a person who is asked to approve it. */
#pragma once

#include "common/base/arena.h"

/* Indented, printable lines that leave nothing out. "" if the input says no more than `title`. */
const char *tool_input_describe(arena_t *arena, const char *input, const char *title);
