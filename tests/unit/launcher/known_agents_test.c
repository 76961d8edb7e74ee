#include "services/launcher/acp/known_agents.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static const char *recognise(const char *program, const char *argument)
{
    AgentProfile profile = AGENT_PROFILE__INIT;
    profile.command = (const char *[]){program, argument};
    profile.n_command = 2;
    const known_agent_t *agent = known_agent_by_command(&profile);
    return agent ? agent->name : "";
}

static void an_agent_is_known_by_its_program_or_its_runners_package(UNUSED void **state)
{
    assert_string_equal(recognise("/usr/bin/gemini", "--acp"), "gemini");
    assert_string_equal(recognise("npx", "@agentclientprotocol/claude-agent-acp@1.2"), "claude");
    assert_string_equal(recognise("my-agent", "gemini"), "");
    assert_string_equal(recognise("gemini-like", "--acp"), "");
}

static bool reads_folder(const char *program, const char *argument, const char *search_path)
{
    AgentProfile__EnvEntry path = AGENT_PROFILE__ENV_ENTRY__INIT;
    path.key = "PATH";
    path.value = search_path;
    AgentProfile profile = AGENT_PROFILE__INIT;
    profile.command = (const char *[]){program, argument};
    profile.n_command = 2;
    profile.env = (AgentProfile__EnvEntry *[]){&path};
    profile.n_env = 1;
    return command_reads_folder(&profile);
}

static void a_command_that_depends_on_its_folder_is_recognised(UNUSED void **state)
{
    assert_false(reads_folder("opencode", "acp", "/usr/bin:/bin"));
    assert_false(reads_folder("/opt/agent", "--config=/etc/agent.json", "/bin"));

    assert_true(reads_folder("gemini", "--acp", "/bin"));
    assert_true(reads_folder("bin/agent", "acp", "/bin"));
    assert_true(reads_folder("nice", "npx", "/bin"));
    assert_true(reads_folder("agent", "./agent.json", "/bin"));
    assert_true(reads_folder("agent", "--config=.agent/settings.json", "/bin"));
    assert_true(reads_folder("agent", "acp", "node_modules/.bin:/bin"));
    assert_true(reads_folder("agent", "acp", "/bin:"));
}

static void codex_is_told_to_use_a_key_only_if_it_has_one(void **state)
{
    const known_agent_t *codex = known_agent_by_name("codex-acp");
    AgentProfile profile = AGENT_PROFILE__INIT;
    environment_t environment = environment_base(*state);
    known_agent_equip(codex, &profile, "/", *state, &environment);
    assert_null(environment_get(&environment, "DEFAULT_AUTH_REQUEST"));

    environment_set(*state, &environment, "OPENAI_API_KEY", "dummy");
    known_agent_equip(codex, &profile, "/", *state, &environment);
    assert_non_null(environment_get(&environment, "DEFAULT_AUTH_REQUEST"));
}

static void opencode_is_made_to_ask_unless_its_profile_allows(void **state)
{
    const known_agent_t *opencode = known_agent_by_name("OpenCode");
    AgentProfile profile = AGENT_PROFILE__INIT;
    profile.permissions = AGENT_PROFILE__PERMISSIONS__ALLOW;
    environment_t environment = environment_base(*state);
    known_agent_equip(opencode, &profile, "/", *state, &environment);
    assert_null(environment_get(&environment, "OPENCODE_PERMISSION"));

    profile.permissions = AGENT_PROFILE__PERMISSIONS__ASK;
    known_agent_equip(opencode, &profile, "/", *state, &environment);
    assert_non_null(environment_get(&environment, "OPENCODE_PERMISSION"));
}

static void a_launchers_setting_is_never_inherited(void **state)
{
    setenv("SLIPWAY_BUS_DIR", "/private", 1);
    environment_t environment = environment_base(*state);
    environment_inherit(*state, &environment, "SLIPWAY_BUS_DIR");
    assert_null(environment_get(&environment, "SLIPWAY_BUS_DIR"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(an_agent_is_known_by_its_program_or_its_runners_package),
        ARENA_TEST(a_command_that_depends_on_its_folder_is_recognised),
        ARENA_TEST(codex_is_told_to_use_a_key_only_if_it_has_one),
        ARENA_TEST(opencode_is_made_to_ask_unless_its_profile_allows),
        ARENA_TEST(a_launchers_setting_is_never_inherited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
