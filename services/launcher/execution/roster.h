/* A launcher's executions, each kept until it has ended and its reports are acknowledged. */
#pragma once

#include "services/launcher/host.h"

typedef struct roster roster_t;

/* The last execution has gone; or there was none to close or abandon. */
typedef void roster_empty_fn(void *context);

roster_t *roster_new(const host_t *host, roster_empty_fn *on_empty, void *context);
void roster_destroy(roster_t **roster);

/* The lease has admitted the order. */
void roster_take_order(roster_t *roster, const Order *order);
void roster_take_acknowledgement(roster_t *roster, const Acknowledgement *acknowledgement);
/* Ends idle agents, longest idle first, until this many slots are free or about to be. */
void roster_reclaim(roster_t *roster, int64_t wanted);
/* The engines have changed: sends every unacknowledged report again. */
void roster_reroute(roster_t *roster);

int64_t roster_used_slots(const roster_t *roster);
/* Whether an execution waits for its checkouts, its agent or its prompt. */
bool roster_is_launching(const roster_t *roster);
/* Whether an execution of this task, or of any if it is NULL, has yet to end. */
bool roster_has_live(const roster_t *roster, const char *task_id);

/* Stops each execution once it is not in a turn, and from now on answers each Start with Ended. */
void roster_wind_down(roster_t *roster);
/* Stops every execution, and from now on answers each Start with Ended. */
void roster_close(roster_t *roster);
/* The epoch is over: kills every agent, and drops every report. */
void roster_abandon(roster_t *roster);
