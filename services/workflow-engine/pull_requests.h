/* Where the engine needs GitHub: the gate's lookups, and queries about pull requests. */
#pragma once

#include "proto/records.pb-c.h"
#include "services/workflow-engine/engine.h"

/* The answer comes back to the rules as an input. */
void pull_requests_look_up(engine_t *engine, const PullRequestLookup *question);

/* False if the query needs nothing from GitHub. Otherwise it is answered, or relayed with its
 * `pull_request` filled in. */
bool pull_requests_take_query(engine_t *engine, const char *peer, const Query *query);
