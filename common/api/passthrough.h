/* What the engine, which checks a passthrough profile, and the launcher, which runs it, share. */
#pragma once

#include "common/base/problem.h"

#include <stdbool.h>

#define PROMPT_PLACEHOLDER "{{prompt}}"

bool passthrough_takes_argument(const AgentProfile *profile);
/* Refuses a ready pattern that is faulty, and a command that would run the prompt as code. */
MUST_CHECK Problem *passthrough_check(arena_t *arena, const AgentProfile *profile);
/* The command, NULL-terminated, with the prompt in place of each placeholder. */
const char **passthrough_arguments(arena_t *arena, const AgentProfile *profile, const char *prompt);
/* Whether the pattern occurs in the text. One that is faulty, or too costly, does not. */
bool passthrough_shows(const char *ready_pattern, const char *text);
