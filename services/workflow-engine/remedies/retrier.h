/* Sends the recoveries that incidents' retries owe, as ordinary stamp-checked commands.
 *
 * Once a second, whichever engine comes first takes a retry's next few. A recovery keeps its
 * command's id and stays pending until its answer is stored, so any engine may send it again, and
 * the task's history shows whether it was already accepted. */
#pragma once

#include "services/workflow-engine/engine.h"

/* The sender of its commands, which no replica can be named. */
#define RETRIER_PEER "/retrier"

typedef struct retrier retrier_t;

/* It borrows the connection, which must be destroyed first. */
retrier_t *retrier_new(engine_t *engine, db_t *db);
void retrier_destroy(retrier_t **retrier);

void retrier_wake(retrier_t *retrier);
void retrier_take_reply(retrier_t *retrier, const Reply *reply);
