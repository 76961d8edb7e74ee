/* Walks slowly through all tasks, and wakes those that have outlasted a retention time.
 *
 * A walk costs launches no index entry, and applies a changed setting to old tasks too. */
#pragma once

#include "services/workflow-engine/engine.h"

typedef struct housekeeper housekeeper_t;

housekeeper_t *housekeeper_new(engine_t *engine);
void housekeeper_destroy(housekeeper_t **housekeeper);
