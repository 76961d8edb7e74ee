/* Frees the locks of a replica that is frozen or cut off. The server's own time-out is slow, and
 * never covers one that stopped while it sent or read a batch. So while a batch is overdue, a
 * second connection ends the sessions that hold others up and have long been waiting for their
 * client. For this library alone. */
#pragma once

#include "common/db/db.h"

/* Every replica's session shares this advisory lock, which tells it from an operator's. A name
 * would not: psql and pg_restore take theirs from the same URL. */
#define REPLICA_MARK "1936484720, 100"

typedef struct unblocker unblocker_t;

/* It borrows the URL. */
unblocker_t *unblocker_new(struct event_base *loop, const char *url);
void unblocker_destroy(unblocker_t **unblocker);

/* The batch has been sent. */
void unblocker_watch(unblocker_t *unblocker, const db_batch_t *batch);
/* It has finished, or been given up. */
void unblocker_rest(unblocker_t *unblocker);
