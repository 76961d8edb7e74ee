/* Queries that are about a session's terminal, rather than about the task's checkouts. */
#pragma once

#include "proto/records.pb-c.h"
#include "services/gateway/calls/call.h"

bool terminal_query_is_for(const call_t *call);
/* Sends the query to the task's launcher, or fails the call. */
void terminal_query_send(call_t *call, const TaskAggregate *task);
