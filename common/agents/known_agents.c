#include "common/agents/known_agents.h"

#include "common/base/text.h"

const known_agent_t KNOWN_AGENTS[] = {
    {
        .name = "claude",
        .description = "Claude Code",
        .command = {"claude-agent-acp"},
        .aliases = {"claude-agent-acp", "claude-code-acp"},
        .package = "@agentclientprotocol/claude-agent-acp",
        .variables = {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL",
                      "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_MODEL", "CLAUDE_CODE_OAUTH_TOKEN",
                      "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                      "CLAUDE_CODE_MAX_RETRIES", "ENABLE_TOOL_SEARCH"},
        .sign_in_command = "claude-agent-acp --cli auth login",
        .sign_in_key = "ANTHROPIC_API_KEY",
        .asking_mode = "default",
        .expands_headers = true,
        .takes_claude_options = true,
        .session_environment_version = "0.117.0",
    },
    {
        .name = "codex",
        .description = "Codex",
        .command = {"codex-acp"},
        .aliases = {"codex-acp"},
        .package = "@agentclientprotocol/codex-acp",
        .variables = {"CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_HOME", "CODEX_CONFIG", "CODEX_PATH",
                      "MODEL_PROVIDER", "DEFAULT_AUTH_REQUEST"},
        .sign_in_command = "codex-acp cli login",
        .sign_in_key = "OPENAI_API_KEY",
        .sign_in_note =
            "Codex keeps the first key that it was given, until you run `codex-acp cli logout`.",
        .asking_mode = "read-only",
        .asking_caveat = "Codex has no mode that asks before every command. It runs in its "
                         "read-only mode, where a command that writes needs permission or fails.",
        .planning_mode = "read-only",
        .prefers_own_servers = true,
        .key_variables = {"CODEX_API_KEY", "OPENAI_API_KEY"},
        .key_switch = "DEFAULT_AUTH_REQUEST",
        .key_switch_value = "{\"methodId\":\"api-key\"}",
    },
    {
        .name = "gemini",
        .description = "Gemini CLI",
        .command = {"gemini", "--acp"},
        .aliases = {"gemini", "gemini-cli"},
        .package = "@google/gemini-cli",
        .variables = {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_MODEL",
                      "GEMINI_CLI_TRUST_WORKSPACE", "GOOGLE_APPLICATION_CREDENTIALS",
                      "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_USE_VERTEXAI"},
        .sign_in_command = "gemini",
        .sign_in_key = "GEMINI_API_KEY",
        .asking_mode = "default",
        .hides_empty_replies = true,
        .reads_folder_at_start = true,
        .loading_method = "gemini-api-key",
        .trust_variable = "GEMINI_CLI_TRUST_WORKSPACE",
        .trusted_files = {".gemini", ".env"},
        .distrust_notice = "Gemini was not told to trust this folder, because a project's .gemini "
                           "or .env can run commands unasked. Unless you have trusted it yourself, "
                           "Gemini ignores the project's settings and lacks Slipway's tools. To "
                           "trust it, give the profile GEMINI_CLI_TRUST_WORKSPACE=true.",
    },
    {
        .name = "opencode",
        .description = "OpenCode",
        .command = {"opencode", "acp"},
        .aliases = {"opencode", "opencode-ai"},
        .package = "opencode-ai",
        .variables = {"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_CONFIG",
                      "OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR",
                      "OPENCODE_DISABLE_MODELS_FETCH"},
        .sign_in_command = "opencode auth login",
        .sign_in_key = "its provider's API key",
        .sign_in_note =
            "Also give the profile a model. One of OpenCode's free models needs no key.",
        .asking_variable = "OPENCODE_PERMISSION",
        .asking_value = "{\"edit\":\"ask\",\"bash\":\"ask\"}",
        .hides_empty_replies = true,
        .fallback_models = {"opencode/big-pickle", "opencode/*-free"},
    },
};

const size_t KNOWN_AGENT_COUNT = COUNT_OF(KNOWN_AGENTS);

const known_agent_t *known_agent_named(const char *name)
{
    for (size_t i = 0; i < KNOWN_AGENT_COUNT; i++) {
        if (text_equal(KNOWN_AGENTS[i].name, name)) {
            return &KNOWN_AGENTS[i];
        }
    }
    return NULL;
}

bool known_agent_needs_adapter(const known_agent_t *agent)
{
    return !text_equal(agent->name, agent->command[0]);
}
