/* The one table of what Slipway knows about particular agents. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Lists end with NULL. */
typedef struct {
    const char *name; /* of its profile, of the program that people know, and in FailureFacts */
    const char *description;
    const char *command[3]; /* that starts it in ACP mode */
    const char *aliases[4]; /* of its program, its package and its `agentInfo` */
    const char *package;    /* on npm, that has `command` */
    /* Its keys, endpoints and configuration. HOME, proxies and certificates reach every agent. */
    const char *variables[12];

    /* For hints: what a person runs to sign in, and what a profile can be given instead. */
    const char *sign_in_command;
    const char *sign_in_key;
    const char *sign_in_note; /* a further sentence */

    /* It asks before it runs a command once it is in this mode, or has this variable. */
    const char *asking_mode;
    const char *asking_variable;
    const char *asking_value;
    const char *asking_caveat; /* for the transcript */
    /* What serves as plan mode where it has no mode called "plan". */
    const char *planning_mode;
    /* It expands ${NAME} in MCP servers' headers, which it may put in a child's arguments. */
    bool expands_headers;
    /* It drops the client's MCP server if its settings have one of that name. */
    bool prefers_own_servers;
    /* It ends the turn as usual when its provider has blocked a reply, or sent an empty one. */
    bool hides_empty_replies;
    /* It reads `_meta.claudeCode`, without which it retries for minutes in silence. */
    bool takes_claude_options;
    /* It reads a project's settings as it starts, and not again for a session. */
    bool reads_folder_at_start;
    /* From this version on, all that runs for a session is started when the session opens, with
     * the variables in `_meta.claudeCode.options.env`. */
    const char *session_environment_version;

    /* It ignores a key in one of these variables unless `key_switch` has this value. */
    const char *key_variables[3];
    const char *key_switch;
    const char *key_switch_value;
    /* A key opens a new session, but loads an old one only after `authenticate` with this method.
     */
    const char *loading_method;

    /* It skips all MCP servers unless this variable is "true", with which it also obeys these files
     * of its folder. They can run commands. */
    const char *trust_variable;
    const char *trusted_files[3];
    const char *distrust_notice;

    /* Patterns for fnmatch: models that its maker hosts for free, and that it falls back on. */
    const char *fallback_models[3];
} known_agent_t;

/* The first one that is installed becomes a new workspace's default. */
extern const known_agent_t KNOWN_AGENTS[];
extern const size_t KNOWN_AGENT_COUNT;

/* NULL for any other name. */
const known_agent_t *known_agent_named(const char *name);
/* The program that people know does not speak ACP itself, and `package` is its adapter. */
bool known_agent_needs_adapter(const known_agent_t *agent);
