/* Carries Commands and Queries to the engines. It holds each while no engine is present, sends it
 * again when its engine leaves or stays silent, and gives up after a bounded time. */
#pragma once

#include "common/bus/bus.h"
#include "services/gateway/calls/call.h"

typedef struct dispatcher dispatcher_t;

/* `engines` must outlive it. */
dispatcher_t *dispatcher_new(const service_t *service, bus_t *engines);
/* Drops what is unanswered, without finishing the calls. */
void dispatcher_destroy(dispatcher_t **dispatcher);

/* Each finishes the call, later. The Query lacks only its id and its request. */
void dispatcher_send_command(dispatcher_t *dispatcher, call_t *call);
void dispatcher_send_query(dispatcher_t *dispatcher, call_t *call, Query *query);

bool dispatcher_has_engine(const dispatcher_t *dispatcher);

/* Takes the envelope's replies and answers. */
void dispatcher_on_envelope(dispatcher_t *dispatcher, const Envelope *envelope);
void dispatcher_on_engine(dispatcher_t *dispatcher, const char *engine, bool present);
