#include "services/workflow-engine/rules/catalog.h"

#include "common/base/text.h"

#include <strings.h>

static bool refers_to(const char *reference, const char *id, const char *name)
{
    return text_equal(reference, id) || text_equal(reference, name) ||
           strcasecmp(reference, id) == 0;
}

bool actor_reaches_workspace(const Actor *actor, const char *workspace_id)
{
    return text_empty(actor->workspace_id) || text_equal(actor->workspace_id, workspace_id);
}

const Workspace *catalog_workspace(const Catalog *catalog, const Actor *actor,
                                   const char *reference)
{
    reference = text_or(reference, text_or(actor->workspace_id, "default"));
    for (size_t i = 0; i < catalog->n_workspaces; i++) {
        const Workspace *workspace = catalog->workspaces[i];
        if (refers_to(reference, workspace->id, workspace->name)) {
            return actor_reaches_workspace(actor, workspace->id) ? workspace : NULL;
        }
    }
    return NULL;
}

#define RETURN_MATCH(list)                                                                         \
    for (size_t i = 0; i < catalog->n_##list; i++) {                                               \
        if (refers_to(reference, catalog->list[i]->id, catalog->list[i]->name) &&                  \
            text_equal(catalog->list[i]->workspace_id, workspace_id)) {                            \
            return catalog->list[i];                                                               \
        }                                                                                          \
    }                                                                                              \
    return NULL

const Workflow *catalog_workflow(const Catalog *catalog, const char *workspace_id,
                                 const char *reference)
{
    RETURN_MATCH(workflows);
}

const Repository *catalog_repository(const Catalog *catalog, const char *workspace_id,
                                     const char *reference)
{
    RETURN_MATCH(repositories);
}

const AgentProfile *catalog_profile(const Catalog *catalog, const char *workspace_id,
                                    const char *reference)
{
    RETURN_MATCH(agent_profiles);
}

bool command_gave(const Command *command, const char *field)
{
    return text_in_list(field, command->given, command->n_given);
}
