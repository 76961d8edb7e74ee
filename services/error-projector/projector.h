/* Works off the projection backlog: for each task in it, writes the summary of its failures and its
 * part in incidents.
 *
 * A summary depends on the task's records alone, and only ever replaces an older one. So any number
 * of replicas may work at once, and none holds a lock while it is not waiting for the database. */
#pragma once

#include "common/service/service.h"
#include "proto/bus.pb-c.h"

typedef struct projector projector_t;

typedef struct {
    /* Optional. After the commit, for each summary that this replica advanced. */
    void (*on_projected)(void *context, const ErrorsProjected *projected);
    /* Optional. A pass has ended; unless it is `complete`, the database failed some of it. */
    void (*on_pass_ended)(void *context, bool complete);
    void *context;
} projector_handlers_t;

projector_t *projector_new(const service_t *service, projector_handlers_t handlers);
void projector_destroy(projector_t **projector);

/* A pass has found that an engine has made the tables. */
bool projector_has_schema(const projector_t *projector);
/* Starts a pass over the backlog, or one more after the pass that is under way. */
void projector_wake(projector_t *projector);
/* Drops every summary and incident, puts its task in the backlog and makes a pass. Use it instead
 * of waking. Meanwhile readers work from the records, as they do whenever a summary is behind. */
void projector_rebuild(projector_t *projector);
