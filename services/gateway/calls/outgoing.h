/* A call as the engines take it: with an id, and with who asks. All is in the call's arena. */
#pragma once

#include "proto/bus.pb-c.h"
#include "services/gateway/calls/call.h"

Command *outgoing_command(const call_t *call);
/* Adds the id, the actor and the request. */
void outgoing_complete_query(const call_t *call, Query *query);
