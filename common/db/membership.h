/* This replica's row in `replicas`, and the other rows as it last read them.
 *
 * The heartbeat has a connection of its own, so that no batch delays it. While the database is
 * away, followers hear nothing and keep what they know. A heartbeat that finds a schema which this
 * version cannot use ends the process. */
#pragma once

#include "common/db/db.h"
#include "common/service/service.h"

/* SQL: whether a row of `replicas` belongs to a running replica. */
#define MEMBERSHIP_IS_LIVE "last_seen_at > now() - interval '10s'"

typedef struct membership membership_t;

/* The addresses last only for the call. */
typedef void membership_follow_fn(void *context, const char *const *addresses, size_t count);
/* Adds statements to a heartbeat, after the one that writes this replica's row. */
typedef void membership_beat_fn(void *context, db_batch_t *batch);

/* `bus_address` is the HOST:PORT that others dial, or "" for a replica that has none. */
membership_t *membership_new(const service_t *service, const char *bus_address);
/* Removes the row, for which it waits a moment. Call it after the loop has ended. */
void membership_destroy(membership_t **membership);

/* After each heartbeat, gives the bus addresses of that service's live replicas. */
void membership_follow(membership_t *membership, const char *service_name,
                       membership_follow_fn *on_addresses, void *context);
void membership_on_beat(membership_t *membership, membership_beat_fn *on_beat, void *context);
/* For a monitor: NULL, unless the database's schema is older than this version's. */
const char *membership_awaited_migration(const membership_t *membership);
/* The same, or else "the database" unless the latest heartbeat was stored. */
const char *membership_awaited(void *membership);
