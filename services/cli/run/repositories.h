/* From what a user calls a repository (a name, a URL or a path) to a registered one. */
#pragma once

#include "services/cli/command/command.h"

/* Gives the request its absolute path, a name that is free, and `github`, wherever it lacks them.
 */
MUST_CHECK Problem *repository_complete(invocation_t *invocation, RepositoryRequest *request);
/* Registers a URL or path that is new. */
MUST_CHECK Problem *repository_obtain(invocation_t *invocation, const char *text,
                                      Repository **repository);
