/* Asks a repository for its base as a launch would, and fetches nothing. */
#pragma once

#include "services/launcher/git/job.h"

void remote_check_start(yard_t *yard, const Probe *probe, checked_fn *done, void *context);
