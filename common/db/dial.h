/* One attempt to connect, on a thread that lasts no longer. Only libpq's blocking call gives each
 * host and address a deadline of its own, and its look-ups of names block either way.
 * For this library alone. */
#pragma once

#include "common/service/offload.h"

#include <libpq-fe.h>

/* Takes the connection, which may have failed. It may destroy the offload. */
typedef void dial_done_fn(void *context, PGconn *connection);

/* NULL if the system has no thread or descriptor to spare. */
offload_t *dial_start(struct event_base *loop, const char *url, dial_done_fn *done, void *context);
