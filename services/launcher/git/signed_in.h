/* git commands that reach a remote with the repository's credential.
 *
 * Agents can write the clone's configuration and hooks, and the user's global configuration, and
 * any of these could make git hand a secret over. So such a command reads none of them. It gets a
 * git folder of its own, which shares only the clone's objects and refs. The secret is in no file,
 * variable or argument: it is in memory, behind a descriptor that ends with the command. */
#pragma once

#include "services/launcher/git/clone.h"

/* git_run for a remote, at the clone's place or a checkout's. Without a credential in the plan, git
 * signs in as the launcher's user would. A credential that cannot be used fails the job. */
outcome_t signed_in_run(job_t *job, const clone_t *clone, const CheckoutPlan *plan,
                        const place_t *place, const char *const *arguments);
