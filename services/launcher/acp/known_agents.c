#include "services/launcher/acp/known_agents.h"

#include "common/base/text.h"

#include <string.h>
#include <strings.h>

/* Programs that run the agent that one of their arguments names. */
static const char *const RUNNERS[] = {"bun", "bunx", "env", "node", "npm", "npx", "pnpm", "yarn"};

/* clang-format off */
static const char *const FOLDER_READERS[] = {
    "bash", "dash", "env", "fish", "sh", "zsh",
    "bun", "bundle", "bunx", "cargo", "deno", "go", "npm", "npx", "pipenv", "pnpm", "pnpx",
    "poetry", "uv", "uvx", "yarn",
    "asdf", "devbox", "devcontainer", "direnv", "just", "make", "mise", "nix", "nix-shell",
    "bwrap", "docker", "firejail", "podman",
};
/* clang-format on */

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const known_agent_t *known_agent_by_name(const char *name)
{
    name = last_part(name);
    size_t size = strcspn(name, "@"); /* before a package's version */
    for (size_t i = 0; i < KNOWN_AGENT_COUNT; i++) {
        for (const char *const *alias = KNOWN_AGENTS[i].aliases; *alias; alias++) {
            if (strlen(*alias) == size && strncasecmp(name, *alias, size) == 0) {
                return &KNOWN_AGENTS[i];
            }
        }
    }
    return NULL;
}

const known_agent_t *known_agent_by_command(const AgentProfile *profile)
{
    for (size_t i = 0; i < profile->n_command; i++) {
        const known_agent_t *agent = known_agent_by_name(profile->command[i]);
        if (agent || !text_in_list(last_part(profile->command[0]), RUNNERS, COUNT_OF(RUNNERS))) {
            return agent;
        }
    }
    return NULL;
}

bool command_reads_folder(const AgentProfile *profile)
{
    const char *program = profile->n_command ? profile->command[0] : "";
    return (program[0] != '/' && strchr(program, '/')) ||
           text_in_list(last_part(program), FOLDER_READERS, COUNT_OF(FOLDER_READERS));
}

static void set_default(arena_t *arena, environment_t *environment, const char *name,
                        const char *value)
{
    if (!environment_get(environment, name)) {
        environment_set(arena, environment, name, value);
    }
}

void known_agent_equip(const known_agent_t *agent, const AgentProfile *profile, arena_t *arena,
                       environment_t *environment)
{
    if (agent->asking_variable && profile->permissions != AGENT_PROFILE__PERMISSIONS__ALLOW) {
        set_default(arena, environment, agent->asking_variable, agent->asking_value);
    }
    for (const char *const *variable = agent->key_variables; *variable; variable++) {
        if (!text_empty(environment_get(environment, *variable))) {
            set_default(arena, environment, agent->key_switch, agent->key_switch_value);
        }
    }
}
