/* The repositories of a new task, from --repo and the flags that go with it. */
#pragma once

#include "services/cli/command/command.h"

/* clang-format off */
#define CHECKOUT_PARAMETERS \
    {"--repo", "REPOSITORY", .repeats = true, .help = "A name, a URL or a path to check out"}, \
    {"--base", "BRANCH", .help = "The branch to start from"}, \
    {"--include-changes", .help = "Copy a local clone's uncommitted edits into the checkout"}
/* clang-format on */

/* Adds a row for each --repo, or else for `fallback` unless that is NULL, and says on standard
 * error what each starts from. */
MUST_CHECK Problem *checkouts_add(invocation_t *invocation, const char *fallback,
                                  CreateTaskRequest *request);
