/* The numbered files in migrations/, which are built into the programs. */
#pragma once

#include "common/db/db.h"

/* Adds statements that apply whichever are missing. Any number of replicas may run them at once. */
void migrations_add(db_batch_t *batch);
