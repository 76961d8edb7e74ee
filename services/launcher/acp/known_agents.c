#include "services/launcher/acp/known_agents.h"

#include "common/base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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

/* Also as the value of an option. Without its dot, a path cannot be told from any other word. */
static bool is_dotted_path(const char *word)
{
    const char *equals = strchr(word, '=');
    return (equals ? equals[1] : word[0]) == '.';
}

/* An empty entry stands for the current folder. */
static bool has_relative_entry(const char *search_path)
{
    const char *entry = search_path;
    while (entry[0] == '/' && strchr(entry, ':')) {
        entry = strchr(entry, ':') + 1;
    }
    return entry[0] != '/';
}

bool command_reads_folder(const AgentProfile *profile)
{
    /* Every word, since a wrapper such as `nice` may come first. */
    for (size_t i = 0; i < profile->n_command; i++) {
        const char *word = profile->command[i];
        if (is_dotted_path(word) ||
            text_in_list(last_part(word), FOLDER_READERS, COUNT_OF(FOLDER_READERS))) {
            return true;
        }
    }
    for (size_t i = 0; i < profile->n_env; i++) {
        if (text_equal(profile->env[i]->key, "PATH") &&
            has_relative_entry(profile->env[i]->value)) {
            return true;
        }
    }
    const char *program = profile->n_command ? profile->command[0] : "";
    const known_agent_t *known = known_agent_by_command(profile);
    return (program[0] != '/' && strchr(program, '/')) || (known && known->reads_folder_at_start);
}

static void set_default(arena_t *arena, environment_t *environment, const char *name,
                        const char *value)
{
    if (!environment_get(environment, name)) {
        environment_set(arena, environment, name, value);
    }
}

static bool has_nothing_to_trust(const known_agent_t *agent, const char *folder, arena_t *arena)
{
    for (const char *const *name = agent->trusted_files; *name; name++) {
        struct stat status;
        if (lstat(arena_printf(arena, "%s/%s", folder, *name), &status) == 0 || errno != ENOENT) {
            return false;
        }
    }
    return true;
}

void known_agent_equip(const known_agent_t *agent, const AgentProfile *profile, const char *folder,
                       arena_t *arena, environment_t *environment)
{
    bool must_ask = profile->permissions != AGENT_PROFILE__PERMISSIONS__ALLOW;
    if (agent->asking_variable && must_ask) {
        set_default(arena, environment, agent->asking_variable, agent->asking_value);
    }
    if (agent->trust_variable && (!must_ask || has_nothing_to_trust(agent, folder, arena))) {
        set_default(arena, environment, agent->trust_variable, "true");
    }
    for (const char *const *variable = agent->key_variables; *variable; variable++) {
        if (!text_empty(environment_get(environment, *variable))) {
            set_default(arena, environment, agent->key_switch, agent->key_switch_value);
        }
    }
}

bool known_agent_falls_back_on(const known_agent_t *agent, const char *model)
{
    for (const char *const *pattern = agent->fallback_models; *pattern; pattern++) {
        if (fnmatch(*pattern, model, 0) == 0) {
            return true;
        }
    }
    return false;
}
