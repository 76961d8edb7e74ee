/* Calls that the task's launcher answers. A launcher has no database, so the Query carries what it
 * needs to find the task's checkouts. */
#pragma once

#include "services/gateway/calls/call.h"

void query_run(call_t *call);
