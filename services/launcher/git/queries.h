/* Gives each Query about repositories and checkouts to the module that answers it. */
#pragma once

#include "services/launcher/git/job.h"

void queries_start(yard_t *yard, const Query *query, answered_fn *done, void *context);
