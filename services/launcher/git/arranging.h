/* Shelves, restores or discards all of a task's checkouts, as one job. */
#pragma once

#include "services/launcher/git/job.h"

void arranging_start(yard_t *yard, const char *task_id, const Order__Arrange *arrange,
                     arranged_fn *done, void *context);
