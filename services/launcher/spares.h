/* Decides when the launcher makes and discards its spare agents and checkouts. They are made only
 * in lulls, and give way to every launch. */
#pragma once

#include "services/launcher/execution/roster.h"

typedef struct spares spares_t;

spares_t *spares_new(const host_t *host, const roster_t *roster);
void spares_destroy(spares_t **spares);

/* After the roster has taken a Start. */
void spares_give_way(spares_t *spares);
/* A lease_describe_fn for a spares_t: lists them in a renewal, for an engine to review. */
void spares_describe(void *context, arena_t *arena, Renewal *renewal);
void spares_take_lease(spares_t *spares, const Lease *lease);
/* Those that are in use later get new ones. */
void spares_discard(spares_t *spares);
/* Discards them for good. */
void spares_close(spares_t *spares);
