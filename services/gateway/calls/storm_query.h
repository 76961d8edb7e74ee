/* The questions that a storm's driver puts to one launcher. */
#pragma once

#include "services/gateway/calls/call.h"

bool storm_query_is_for(const call_t *call);
void storm_query_run(call_t *call);
