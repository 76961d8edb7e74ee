#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "tests/unit/configuration/world.h"

#include <string.h>

static const char CODER[] = "{'name': 'coder', 'command': ['agent']}";

static void a_new_workspace_has_the_kanban_workflow_as_its_default(void **state)
{
    const Catalog *catalog = world_new(*state)->catalog;
    const Workflow *kanban = catalog->workflows[0];
    Step *const *steps = kanban->steps;

    assert_string_equal(catalog->workspaces[0]->default_workflow_id, kanban->id);
    assert_int_equal(kanban->n_steps, 4);
    assert_true(steps[0]->is_start_step);
    assert_int_equal(steps[0]->on_turn_start[0]->type, STEP_ACTION__TYPE__MOVE_TO_NEXT);
    assert_string_equal(steps[0]->on_turn_complete[0]->workflow_step_id, steps[2]->id);
    assert_int_equal(steps[1]->on_enter[0]->type, STEP_ACTION__TYPE__AUTO_START_AGENT);
    assert_int_equal(steps[1]->on_turn_complete[0]->type, STEP_ACTION__TYPE__MOVE_TO_NEXT);
    assert_int_equal(steps[2]->on_turn_start[0]->type, STEP_ACTION__TYPE__MOVE_TO_PREVIOUS);
    assert_true(steps[3]->complete_task_on_enter);
}

static void the_default_workspace_stays(void **state)
{
    world_t *world = world_new(*state);
    assert_refused(world, "delete_workspace", "{'id': 'default'}", "default_workspace", "id");
    assert_refused(world, "update_workspace", "{'id': 'default', 'name': 'a'}", "default_workspace",
                   "name");
}

static void the_first_profile_is_the_default_until_it_is_changed_cleared_or_deleted(void **state)
{
    world_t *world = world_new(*state);
    Workspace *const *workspace = &world->catalog->workspaces[0];
    const AgentProfile *first = assert_done(world, "create_agent_profile", CODER);
    const AgentProfile *second =
        assert_done(world, "create_agent_profile", "{'name': 'b', 'command': ['b']}");
    assert_string_equal((*workspace)->default_agent_profile_id, first->id);

    assert_done(world, "update_workspace", "{'id': 'default', 'default_agent_profile_id': ''}");
    assert_string_equal((*workspace)->default_agent_profile_id, "");
    assert_done(world, "update_workspace", "{'id': 'default', 'default_agent_profile_id': 'b'}");
    assert_string_equal((*workspace)->default_agent_profile_id, second->id);
    assert_done(world, "delete_agent_profile", "{'id': 'b'}");
    assert_string_equal((*workspace)->default_agent_profile_id, "");
    assert_refused(world, "update_workspace", "{'id': 'default', 'default_workflow_id': 'none'}",
                   "not_found", "default_workflow_id");
}

static void a_profile_asks_and_idles_ten_minutes_unless_told_otherwise(void **state)
{
    world_t *world = world_new(*state);
    const AgentProfile *profile = assert_done(world, "create_agent_profile", CODER);
    assert_int_equal(profile->kind, AGENT_PROFILE__KIND__ACP);
    assert_int_equal(profile->permissions, AGENT_PROFILE__PERMISSIONS__ASK);
    assert_int_equal(profile->idle_timeout_s, 600);

    assert_done(world, "create_agent_profile",
                "{'name': 'b', 'command': ['b'], 'idle_timeout_s': 0}");
    profile = assert_done(world, "update_agent_profile", "{'id': 'b', 'model': 'm'}");
    assert_int_equal(profile->idle_timeout_s, 0);
}

static void a_profiles_values_are_stored_and_never_shown(void **state)
{
    world_t *world = world_new(*state);
    assert_done(world, "create_agent_profile",
                "{'name': 'a', 'command': ['a'], 'env': {'K': 'v'}}");
    const AgentProfile *shown =
        assert_done(world, "update_agent_profile", "{'id': 'a', 'mode': 'm'}");

    assert_int_equal(shown->n_env, 0);
    assert_string_equal(shown->env_names[0], "K");
    assert_string_equal(world->catalog->agent_profiles[0]->env[0]->value, "v");
}

static void a_profile_that_could_not_run_is_refused_by_field(void **state)
{
    static const char *const CASES[][2] = {
        {"'command': []", "command"},
        {"'command': [' ']", "command"},
        {"'command': ['gemini --acp']", "command[0]"},
        {"'kind': 'passthrough', 'ready_pattern': '(>'", "ready_pattern"},
        {"'env': {'KEY=hunter2': ''}", "env"},
        {"'env': {'SLIPWAY_TOKEN': 'hunter2'}", "env"},
        {"'env_from': ['A', '1A']", "env_from[1]"},
        {"'env_from': ['SLIPWAY_DATABASE_URL']", "env_from[0]"},
        {"'idle_timeout_s': -1", "idle_timeout_s"},
        {"'quiet_ms': -1", "quiet_ms"},
        {"'model': 'a\\nb'", "model"},
    };
    world_t *world = world_new(*state);
    assert_done(world, "create_agent_profile", CODER);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *request = arena_printf(*state, "{'id': 'coder', %s}", CASES[i][0]);
        const Problem *problem =
            assert_refused(world, "update_agent_profile", request, "invalid_field", CASES[i][1]);
        assert_null(strstr(problem->detail, "hunter2"));
    }
}

static void a_repository_that_git_would_misread_is_refused_by_field(void **state)
{
    static const char *const CASES[][2] = {
        {"'url': 'ext::sh'", "url"},
        {"'url': 'relative/app'", "url"},
        {"'url': 'https://me:hunter2@example.com/a'", "url"},
        {"'url': '/a', 'default_branch': '-x'", "default_branch"},
        {"'url': '/a', 'github': 'o/n/../x'", "github"},
    };
    world_t *world = world_new(*state);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *request = arena_printf(*state, "{'name': 'app', %s}", CASES[i][0]);
        const Problem *problem =
            assert_refused(world, "create_repository", request, "invalid_field", CASES[i][1]);
        assert_null(strstr(problem->detail, "hunter2"));
    }
}

static void github_follows_the_address_until_it_is_set(void **state)
{
    static const char *const STEPS[][3] = {
        {"create_repository", "{'name': 'a', 'url': 'git@github.com:o/one.git'}", "o/one"},
        {"update_repository", "{'id': 'a', 'url': 'https://github.com/o/two'}", "o/two"},
        {"update_repository", "{'id': 'a', 'github': ''}", ""},
        {"update_repository", "{'id': 'a', 'setup_command': 'make'}", ""},
        {"update_repository", "{'id': 'a', 'github': 'up/stream'}", "up/stream"},
        {"update_repository", "{'id': 'a', 'url': '/srv/a'}", "up/stream"},
    };
    world_t *world = world_new(*state);
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        const Repository *repository = assert_done(world, STEPS[i][0], STEPS[i][1]);
        assert_string_equal(repository->github, STEPS[i][2]);
    }
}

static void a_tokens_secret_is_shown_only_to_the_command_that_made_it(void **state)
{
    world_t *world = world_new(*state);
    const Command *command =
        world_command(world, "create_token", "{'name': 'a', 'role': 'member'}");

    assert_string_equal(proto_text(world_submit(world, command)->result, "token"),
                        command->token_secret);
    assert_string_equal(proto_text(world_submit(world, command)->result, "token"),
                        command->token_secret);
    assert_string_equal(proto_text(assert_done(world, "update_token", "{'id': 'a'}"), "token"), "");
}

static void nobody_manages_a_token_above_their_own(void **state)
{
    world_t *world = world_new(*state);
    assert_refused(world, "create_token", "{'name': 'a'}", "invalid_field", "role");
    assert_done(world, "create_token", "{'name': 'pager', 'role': 'oncall'}");

    world->actor->role = TOKEN__ROLE__ADMIN;
    assert_done(world, "create_token", "{'name': 'a', 'role': 'admin'}");
    assert_refused(world, "create_token", "{'name': 'b', 'role': 'oncall'}", "forbidden", "role");
    assert_refused(world, "update_token", "{'id': 'a', 'role': 'oncall'}", "forbidden", "role");
    assert_refused(world, "update_token", "{'id': 'pager', 'role': 'viewer'}", "forbidden", "id");
    assert_refused(world, "delete_token", "{'id': 'pager'}", "forbidden", "id");

    world->actor->role = TOKEN__ROLE__MEMBER;
    assert_refused(world, "create_token", "{'name': 'b', 'role': 'admin'}", "forbidden", "role");
    world->actor->role = TOKEN__ROLE__ONCALL;
    assert_refused(world, "create_token", "{'name': 'b', 'role': 'viewer'}", "forbidden", "role");
}

static void tokens_may_share_a_name_which_then_names_neither(void **state)
{
    world_t *world = world_new(*state);
    assert_done(world, "create_token", "{'name': 'ci', 'role': 'member'}");
    assert_done(world, "create_token", "{'name': 'ci', 'role': 'member'}");
    assert_refused(world, "delete_token", "{'id': 'ci'}", "ambiguous_name", "id");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_new_workspace_has_the_kanban_workflow_as_its_default),
        ARENA_TEST(the_default_workspace_stays),
        ARENA_TEST(the_first_profile_is_the_default_until_it_is_changed_cleared_or_deleted),
        ARENA_TEST(a_profile_asks_and_idles_ten_minutes_unless_told_otherwise),
        ARENA_TEST(a_profiles_values_are_stored_and_never_shown),
        ARENA_TEST(a_profile_that_could_not_run_is_refused_by_field),
        ARENA_TEST(a_repository_that_git_would_misread_is_refused_by_field),
        ARENA_TEST(github_follows_the_address_until_it_is_set),
        ARENA_TEST(a_tokens_secret_is_shown_only_to_the_command_that_made_it),
        ARENA_TEST(nobody_manages_a_token_above_their_own),
        ARENA_TEST(tokens_may_share_a_name_which_then_names_neither),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
