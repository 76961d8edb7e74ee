/* One attempt to connect, on a thread that lasts no longer. Only libpq's blocking call gives each
 * host and address a deadline of its own, and its look-ups of names block either way.
 * For this library alone. */
#pragma once

#include <event2/event.h>
#include <libpq-fe.h>

typedef struct dial dial_t;

/* Takes the connection, which may have failed. It may destroy the dial. */
typedef void dial_done_fn(void *context, PGconn *connection);

/* NULL if the system has no thread or descriptor to spare. */
dial_t *dial_start(struct event_base *loop, const char *url, dial_done_fn *done, void *context);
/* An attempt that is still under way ends by itself, without calling back. */
void dial_destroy(dial_t **dial);
