#include "services/workflow-engine/configuration/storms.h"

#include "common/api/storm.h"
#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/workflow-engine/rules/catalog.h"

bool storms_include(const edit_t *edit, const char *workspace_id)
{
    const Workspace *workspace =
        catalog_workspace(edit->basis->catalog, edit->command->actor, workspace_id);
    return workspace && workspace->storm;
}

static Problem *refuse_if(const edit_t *edit, bool broken, const char *field, const char *rule)
{
    return broken
               ? problem_invalid(edit->arena, field, "in a storm's workspace, %s %s", field, rule)
               : NULL;
}

Problem *storms_check_workspace(const edit_t *edit, const Workspace *workspace,
                                const Workspace *before)
{
    bool changed = before && !before->storm != !workspace->storm;
    return check_fault(edit->arena, "storm",
                       changed ? "is fixed when a workspace is created" : NULL);
}

Problem *storms_check_profile(const edit_t *edit, const AgentProfile *profile)
{
    if (!storms_include(edit, profile->workspace_id)) {
        return check_fault(edit->arena, "command",
                           storm_is_agent(profile) ? "cannot be " STORM_AGENT
                                                     " outside a storm's workspace"
                                                   : NULL);
    }
    /* A variable such as LD_PRELOAD would make any program of it. */
    return FIRST_PROBLEM(
        refuse_if(edit, !storm_is_agent(profile), "command", "must start with " STORM_AGENT),
        refuse_if(edit, profile->kind != AGENT_PROFILE__KIND__ACP, "kind", "must be acp"),
        refuse_if(edit, profile->n_env > 0, "env", "must be empty"),
        refuse_if(edit, profile->n_env_from > 0, "env_from", "must be empty"));
}

Problem *storms_check_repository(const edit_t *edit, const Repository *repository)
{
    const char *url_rule =
        arena_printf(edit->arena, "must be " SYNTHETIC_URL_PREFIX "FILES, with 1 to %d files",
                     MAX_SYNTHETIC_FILES);
    return FIRST_PROBLEM(
        refuse_if(edit, !storm_synthetic_files(repository->url), "url", url_rule),
        refuse_if(edit, !text_empty(repository->default_branch), "default_branch", "must be empty"),
        refuse_if(edit, !text_empty(repository->credential), "credential", "must be empty"),
        refuse_if(edit, !text_empty(repository->github), "github", "must be empty"),
        refuse_if(edit, !text_empty(repository->setup_command), "setup_command", "must be empty"));
}
