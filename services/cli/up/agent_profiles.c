#include "services/cli/up/agent_profiles.h"

#include "common/agents/known_agents.h"
#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/up/files.h"

Problem *agent_profiles_replace_default(arena_t *arena, client_t *client, const char *from_id,
                                        const char *to_id)
{
    ObjectRequest *lookup = PROTO_NEW(arena, object_request);
    lookup->id = "default";
    Workspace *workspace = NULL;
    Problem *problem = client_call(client, arena, "get_workspace", lookup, &workspace);
    if (problem || !text_equal(workspace->default_agent_profile_id, from_id)) {
        return problem;
    }
    WorkspaceRequest *request = PROTO_NEW(arena, workspace_request);
    request->id = workspace->id;
    request->default_agent_profile_id = to_id;
    const char *given[] = {"default_agent_profile_id"};
    return client_send(client, arena,
                       &(call_t){.operation = "update_workspace",
                                 .request = request,
                                 .given = given,
                                 .given_count = COUNT_OF(given)});
}

static Problem *provide(arena_t *arena, client_t *client, const known_agent_t *agent)
{
    ObjectRequest *lookup = PROTO_NEW(arena, object_request);
    lookup->id = agent->name;
    Problem *problem = client_call(client, arena, "get_agent_profile", lookup, NULL);
    if (!problem || problem->status != 404) {
        return problem;
    }
    AgentProfileRequest *profile = PROTO_NEW(arena, agent_profile_request);
    profile->name = agent->name;
    profile->description = agent->description;
    for (const char *const *word = agent->command; *word; word++) {
        PROTO_PUSH(arena, profile, command, *word);
    }
    for (const char *const *variable = agent->variables; *variable; variable++) {
        PROTO_PUSH(arena, profile, env_from, *variable);
    }
    AgentProfile *made = NULL;
    problem = client_call(client, arena, "create_agent_profile", profile, &made);
    /* After a demo, the workspace has a profile but no default. */
    return problem ? problem : agent_profiles_replace_default(arena, client, "", made->id);
}

Problem *agent_profiles_provide(arena_t *arena, client_t *client, agents_found_t *found)
{
    buffer_t names = {0};
    buffer_t advice = {0};
    Problem *problem = NULL;
    for (size_t i = 0; i < KNOWN_AGENT_COUNT && !problem; i++) {
        const known_agent_t *agent = &KNOWN_AGENTS[i];
        if (program_on_path(arena, agent->command[0])) {
            problem = provide(arena, client, agent);
            buffer_printf(&names, "%s%s", names.size > 0 ? ", " : "", agent->name);
        } else if (known_agent_needs_adapter(agent) && program_on_path(arena, agent->name)) {
            buffer_printf(&advice,
                          "%s needs its ACP adapter. Install it, then start Slipway again:\n"
                          "  npm install --global %s\n",
                          agent->description, agent->package);
        }
    }
    found->names = buffer_finish(&names, arena);
    found->advice = text_trim(arena, buffer_finish(&advice, arena));
    return problem;
}
