#include "tests/unit/unit.h"

#include "common/api/operations.h"
#include "services/cli/command/arguments.h"
#include "services/cli/command/nearest.h"
#include "services/cli/command/request.h"
#include "services/cli/command/table.h"

#define PARSE(invocation, ...)                                                                     \
    arguments_parse(invocation, (const char *const[]){__VA_ARGS__},                                \
                    COUNT_OF(((const char *const[]){__VA_ARGS__})))

static invocation_t *invocation_of(void **state, const char *name)
{
    invocation_t *invocation = ARENA_NEW(*state, invocation_t);
    *invocation = (invocation_t){.arena = *state, .command = command_find(name), .workspace = ""};
    return invocation;
}

static void every_parameter_fills_a_field_of_its_operation(UNUSED void **state)
{
    for (size_t i = 0; command_at(i); i++) {
        const command_t *command = command_at(i);
        assert_ptr_equal(command_find(command->name), command);
        if (!command->operation) {
            assert_true(command->main || command->run);
            continue;
        }
        const operation_t *operation = operation_named(command->operation);
        assert_non_null(operation);
        assert_true(command->print || command->run);
        for (const parameter_t *one = command->parameters; one && one->name; one++) {
            assert_true(!one->field || protobuf_c_message_descriptor_get_field_by_name(
                                           operation->request, one->field));
        }
    }
}

static void flags_may_stand_anywhere_and_repeat(void **state)
{
    invocation_t *run = invocation_of(state, "run");
    assert_null(PARSE(run, "--repo=a=b", "fix it", "--repo", "c", "--json"));

    const char **repositories = NULL;
    assert_int_equal(invocation_values(run, "--repo", &repositories), 2);
    assert_string_equal(repositories[0], "a=b");
    assert_string_equal(repositories[1], "c");
    assert_string_equal(invocation_value(run, "PROMPT"), "fix it");
    assert_null(invocation_value(run, "--base"));
}

static void a_prompt_may_begin_with_a_dash(void **state)
{
    invocation_t *run = invocation_of(state, "run");
    assert_null(PARSE(run, "--force is ignored"));
    assert_string_equal(invocation_value(run, "PROMPT"), "--force is ignored");
}

static void mistakes_are_named(void **state)
{
    assert_string_equal(PARSE(invocation_of(state, "run"), "--json")->detail, "PROMPT is missing");
    assert_string_equal(PARSE(invocation_of(state, "run"), "fix", "it")->detail,
                        "unexpected argument \"it\"");
    assert_string_equal(PARSE(invocation_of(state, "run"), "x", "--base", "--json")->detail,
                        "--base needs a value: --base BRANCH");
    assert_string_equal(PARSE(invocation_of(state, "run"), "x", "--base=a", "--base=b")->detail,
                        "--base is given twice");
    assert_string_equal(PARSE(invocation_of(state, "run"), "x", "--json=no")->detail,
                        "--json takes no value");
    assert_string_equal(PARSE(invocation_of(state, "run"), "x", "--agnet=a")->hint,
                        "Did you mean `--agent`?");
    assert_non_null(PARSE(invocation_of(state, "run"), "caf\xE9"));
}

static void arguments_become_typed_fields(void **state)
{
    invocation_t *add = invocation_of(state, "agent add");
    assert_null(PARSE(add, "name", "--env", "A=b=c", "--permissions", "allow", "--idle-timeout-s",
                      "0", "--", "agent", "--json"));
    call_t call = {0};
    assert_null(request_build(add, &call));

    const AgentProfileRequest *request = call.request;
    assert_int_equal(request->n_command, 2);
    assert_string_equal(request->command[1], "--json");
    assert_string_equal(request->env[0]->key, "A");
    assert_string_equal(request->env[0]->value, "b=c");
    assert_int_equal(request->permissions, AGENT_PROFILE__PERMISSIONS__ALLOW);
    assert_string_equal(call.given[call.given_count - 1], "idle_timeout_s");
}

static const char *nearest_to(const char *typed)
{
    static const char *const NAMES[] = {"list", "show", "archive", "unarchive", "repo"};
    nearest_t nearest = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        nearest_consider(&nearest, NAMES[i]);
    }
    return nearest.name;
}

static void only_a_close_name_is_suggested(UNUSED void **state)
{
    assert_string_equal(nearest_to("lsit"), "list");
    assert_string_equal(nearest_to("unarchiv"), "unarchive");
    assert_string_equal(nearest_to("repository"), "repo");
    assert_null(nearest_to("deploy-everything"));
    assert_null(nearest_to(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_parameter_fills_a_field_of_its_operation),
        ARENA_TEST(flags_may_stand_anywhere_and_repeat),
        ARENA_TEST(a_prompt_may_begin_with_a_dash),
        ARENA_TEST(mistakes_are_named),
        ARENA_TEST(arguments_become_typed_fields),
        ARENA_TEST(only_a_close_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
