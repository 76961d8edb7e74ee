/* Keeps a clone small. The launcher's other git commands never collect garbage, which would make
 * a launch wait. */
#pragma once

#include "services/launcher/git/clone.h"

/* Lets git pack and prune the clone in a job of its own, unless that was done lately. */
void upkeep_request(yard_t *yard, clone_t *clone);
