/* A repository's live branches, which any launcher can look up. */
#pragma once

#include "services/gateway/calls/call.h"

void branch_query_run(call_t *call);
