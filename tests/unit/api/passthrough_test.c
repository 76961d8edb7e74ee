#include "common/api/passthrough.h"
#include "tests/unit/unit.h"

#include <string.h>

#define COMMAND(...) profile_of((const char *[]){__VA_ARGS__, NULL})

static AgentProfile profile_of(const char **command)
{
    AgentProfile profile = AGENT_PROFILE__INIT;
    profile.command = command;
    while (command[profile.n_command]) {
        profile.n_command++;
    }
    return profile;
}

static void a_prompt_inside_code_is_refused(void **state)
{
    const AgentProfile refused[] = {
        COMMAND("{{prompt}}"),
        COMMAND("/bin/bash", "-lc", "agent '{{prompt}}'"),
        COMMAND("sh", "-c", "--", "agent {{prompt}}"),
        COMMAND("docker", "run", "image", "python3.12", "-c", "run('{{prompt}}')"),
        COMMAND("ssh", "host", "agent", "{{prompt}}"),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_non_null(passthrough_check(*state, &refused[i]));
    }
}

static void a_prompt_beside_code_is_accepted(void **state)
{
    const AgentProfile accepted[] = {
        COMMAND("sh", "-c", "agent \"$1\"", "sh", "Task: {{prompt}}"),
        COMMAND("sh", "-c", "{{prompt}}"),
        COMMAND("agent", "-c", "--message={{prompt}}"),
    };
    for (size_t i = 0; i < COUNT_OF(accepted); i++) {
        assert_null(passthrough_check(*state, &accepted[i]));
    }
}

static void a_prompt_is_inserted_once_and_is_never_an_option(void **state)
{
    AgentProfile profile = COMMAND("agent", "{{prompt}}", "-m={{prompt}}", "--", "{{prompt}}");
    const char **arguments = passthrough_arguments(*state, &profile, "-x {{prompt}}");
    assert_string_equal(arguments[1], " -x {{prompt}}");
    assert_string_equal(arguments[2], "-m=-x {{prompt}}");
    assert_string_equal(arguments[4], "-x {{prompt}}");
    assert_null(arguments[5]);
}

static void a_pattern_matches_within_limits(void **state)
{
    assert_true(passthrough_shows("❯ $", "\xFF broken\n❯ "));
    assert_false(passthrough_shows("> $", "> typed"));
    char *text = arena_alloc(*state, 2001);
    memset(text, 'a', 1999);
    text[1999] = '!';
    assert_false(passthrough_shows("^(a|aa)+$", text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_prompt_inside_code_is_refused),
        ARENA_TEST(a_prompt_beside_code_is_accepted),
        ARENA_TEST(a_prompt_is_inserted_once_and_is_never_an_option),
        ARENA_TEST(a_pattern_matches_within_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
