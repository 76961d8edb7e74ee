/* The launcher's epoch, and the lease that lets it run agents. The lease counts from when the
 * latest acknowledged renewal was sent, so it runs out here before any engine can end it. */
#pragma once

#include "common/bus/bus.h"
#include "services/launcher/guardian/guardian.h"
#include "services/launcher/identity.h"

typedef struct lease lease_t;

/* The epoch is over, whether it ran out, an engine ended it, or the launcher left. */
typedef void lease_lost_fn(void *context);
/* Adds to a renewal that is about to be sent. */
typedef void lease_describe_fn(void *context, arena_t *arena, Renewal *renewal);

lease_t *lease_new(const service_t *service, identity_t *identity, guardian_t *guardian, bus_t *bus,
                   lease_lost_fn *on_lost, void *context);
void lease_destroy(lease_t **lease);
/* Call it before lease_begin. */
void lease_describe_with(lease_t *lease, lease_describe_fn *describe, void *context);

/* Takes a new epoch. The agents of the last one must be dead. False if the disk refused. */
MUST_CHECK bool lease_begin(lease_t *lease);
/* Renews at once, if there is an epoch. */
void lease_renew(lease_t *lease);
/* From now on, announces no slots. */
void lease_drain(lease_t *lease);
/* Gives the epoch up. on_lost follows if an engine confirms. False if there is nobody to tell. */
bool lease_leave(lease_t *lease);

void lease_take_answer(lease_t *lease, const Lease *answer);
/* False for an Order of another epoch, or one that is more than a lease old. */
bool lease_admit(lease_t *lease, const Order *order);
bool lease_holds(const lease_t *lease);
/* Until it runs out, unless it is renewed. */
int64_t lease_remaining_ms(const lease_t *lease);
