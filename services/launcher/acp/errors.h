/* Turns an agent's error reply into a typed cause. */
#pragma once

#include "proto/domain.pb-c.h"

#include <jansson.h>

/* Agents give one code to most of their provider's refusals, so the error's words are searched
 * too. AGENT_ERROR if nothing tells more. */
FailureFacts__Cause error_cause(const json_t *error);
/* For an error that came as text. */
FailureFacts__Cause error_cause_of_words(const char *words);
