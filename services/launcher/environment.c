#include "services/launcher/environment.h"

#include "common/base/text.h"

#include <paths.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const char *const ALLOWED[] = {
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "TZDIR",
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY",
    "LC_NUMERIC", "LC_TIME",
    "XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_DATA_DIRS", "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR", "XDG_STATE_HOME",
    "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
    "all_proxy", "http_proxy", "https_proxy", "no_proxy", "NODE_USE_ENV_PROXY",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
    "CARGO_HOME", "GOPATH", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME",
};
/* clang-format on */

/* The variable's index, or the count if it is not set. */
static size_t index_of(const char *const *variables, const char *name)
{
    size_t name_size = strlen(name);
    size_t index = 0;
    for (; variables[index]; index++) {
        const char *variable = variables[index];
        if (strncmp(variable, name, name_size) == 0 && variable[name_size] == '=') {
            break;
        }
    }
    return index;
}

environment_t environment_base(arena_t *arena)
{
    environment_t environment = {.variables = ARENA_ARRAY(arena, const char *, 1)};
    for (size_t i = 0; i < COUNT_OF(ALLOWED); i++) {
        environment_inherit(arena, &environment, ALLOWED[i]);
    }
    return environment;
}

environment_t environment_copy(arena_t *arena, const environment_t *original)
{
    size_t size = (original->count + 1) * sizeof *original->variables;
    return (environment_t){arena_copy(arena, original->variables, size), original->count};
}

void environment_set(arena_t *arena, environment_t *environment, const char *name,
                     const char *value)
{
    size_t index = index_of(environment->variables, name);
    if (index == environment->count) {
        environment->count++;
        environment->variables = arena_grow(arena, environment->variables, environment->count,
                                            sizeof *environment->variables);
        environment->variables[environment->count] = NULL;
    }
    char *variable = arena_alloc(arena, strlen(name) + strlen(value) + sizeof "=");
    stpcpy(stpcpy(stpcpy(variable, name), "="), value);
    environment->variables[index] = variable;
}

void environment_inherit(arena_t *arena, environment_t *environment, const char *name)
{
    const char *value = text_starts_with(name, "SLIPWAY_") ? NULL : getenv(name);
    if (value) {
        environment_set(arena, environment, name, value);
    }
}

static const char *value_of(const char *const *variables, const char *name)
{
    const char *variable = variables[index_of(variables, name)];
    return variable ? variable + strlen(name) + 1 : NULL;
}

const char *environment_get(const environment_t *environment, const char *name)
{
    return value_of(environment->variables, name);
}

const char **environment_program_paths(arena_t *arena, const char *const *variables,
                                       const char *program)
{
    const char **paths = NULL;
    size_t count = 0;
    if (strchr(program, '/') || text_empty(program)) {
        ARENA_PUSH(arena, paths, count, program);
    } else {
        const char *search_path = value_of(variables, "PATH");
        char *folders = arena_text(arena, search_path ? search_path : _PATH_DEFPATH);
        while (folders) {
            const char *folder = text_or(strsep(&folders, ":"), ".");
            ARENA_PUSH(arena, paths, count, arena_printf(arena, "%s/%s", folder, program));
        }
    }
    ARENA_PUSH(arena, paths, count, NULL);
    return paths;
}

environment_t environment_of_agent(arena_t *arena, const environment_t *base,
                                   const AgentProfile *profile, const char *task_id,
                                   const char *token)
{
    environment_t environment = environment_copy(arena, base);
    for (size_t i = 0; i < profile->n_env_from; i++) {
        environment_inherit(arena, &environment, profile->env_from[i]);
    }
    for (size_t i = 0; i < profile->n_env; i++) {
        environment_set(arena, &environment, profile->env[i]->key, profile->env[i]->value);
    }
    /* Last, so that the command line acts as this agent whatever the profile says. */
    environment_set(arena, &environment, "SLIPWAY_TASK_ID", task_id);
    environment_set(arena, &environment, "SLIPWAY_TOKEN", token);
    return environment;
}
