/* Finding things in the catalog. A `reference` is an id or a name. Each gives NULL for no match. */
#pragma once

#include "common/base/arena.h"
#include "common/workflow-file/workflow.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

#include <stdbool.h>

bool actor_reaches_workspace(const Actor *actor, const char *workspace_id);

/* An empty reference is the actor's own workspace, or `default`. One out of reach is no match. */
const Workspace *catalog_workspace(const Catalog *catalog, const Actor *actor,
                                   const char *reference);
const Workflow *catalog_workflow(const Catalog *catalog, const char *workspace_id,
                                 const char *reference);
const Repository *catalog_repository(const Catalog *catalog, const char *workspace_id,
                                     const char *reference);
const AgentProfile *catalog_profile(const Catalog *catalog, const char *workspace_id,
                                    const char *reference);

/* Whether the caller gave this field of the request. */
bool command_gave(const Command *command, const char *field);
