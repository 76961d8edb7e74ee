/* Matches the words of a command line with a command's parameters. */
#pragma once

#include "services/cli/command/command.h"

/* Those of every command that talks to an instance. */
extern const parameter_t COMMON_FLAGS[];

bool parameter_is_flag(const parameter_t *parameter);
/* The flag that a word such as "--base" or "--base=main" names, or NULL. */
const parameter_t *parameter_find_flag(const parameter_t *parameters, const char *word);

/* Fills the invocation's arguments from the words that follow the command's name. */
MUST_CHECK Problem *arguments_parse(invocation_t *invocation, const char *const *words,
                                    size_t count);
/* Replaces a "-" with standard input, where the parameter allows it. */
MUST_CHECK Problem *arguments_read_stdin(invocation_t *invocation);
