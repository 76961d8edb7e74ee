#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "tests/unit/configuration/world.h"

static const char APP[] = "{'name': 'app', 'url': '/srv/app', 'default_branch': 'main'}";

static const char *naming(arena_t *arena, const void *object)
{
    return arena_printf(arena, "{'id': '%s'}", proto_text(object, "id"));
}

static void a_new_object_has_its_commands_id_and_a_repeat_returns_it(void **state)
{
    world_t *world = world_new(*state);
    const Command *command = world_command(world, "create_repository", APP);

    const catalog_change_t *first = world_submit(world, command);
    const catalog_change_t *again = world_submit(world, command);

    assert_string_equal(proto_text(first->result, "id"), command->id);
    assert_true(proto_equal(first->result, again->result));
    assert_int_equal(again->write_count, 0);
}

static void names_are_trimmed_and_unique_within_a_workspace(void **state)
{
    world_t *world = world_new(*state);
    assert_done(world, "create_workspace", "{'name': 'other'}");
    assert_done(world, "create_repository", APP);
    assert_done(world, "create_repository", "{'name': 'lib', 'url': '/a'}");

    assert_refused(world, "create_repository", "{'name': ' app ', 'url': '/a'}", "name_taken",
                   "name");
    assert_refused(world, "update_repository", "{'id': 'lib', 'name': 'app'}", "name_taken",
                   "name");
    assert_refused(world, "create_workspace", "{'name': 'other'}", "name_taken", "name");
    assert_done(world, "update_repository", "{'id': 'app', 'name': 'app'}");
    assert_done(world, "create_repository",
                "{'name': 'app', 'url': '/a', 'workspace_id': 'other'}");
}

static void unusable_names_are_refused(void **state)
{
    world_t *world = world_new(*state);
    const char *names[] = {"",
                           " \\t",
                           "a\\nb",
                           "\\u001b[2J",
                           "..",
                           "0190ABCD-ef12-7000-8000-00000000000f",
                           arena_printf(*state, "%0101d", 0)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *request = arena_printf(*state, "{'name': '%s'}", names[i]);
        assert_refused(world, "create_workspace", request, "invalid_field", "name");
    }
    assert_refused(world, "create_workspace", "{'name': 'a', 'id': 'b'}", "invalid_field", "id");
}

static void an_update_changes_only_the_given_fields(void **state)
{
    world_t *world = world_new(*state);
    Repository *expected = proto_copy(*state, assert_done(world, "create_repository", APP));

    assert_done(world, "update_repository", "{'id': 'app', 'setup_command': 'make'}");
    expected->setup_command = "make";
    assert_true(proto_equal(world->catalog->repositories[0], expected));

    assert_done(world, "update_repository", "{'id': 'app', 'default_branch': ''}");
    expected->default_branch = "";
    assert_true(proto_equal(world->catalog->repositories[0], expected));
}

static void an_id_is_found_in_any_workspace_and_a_name_in_one(void **state)
{
    world_t *world = world_new(*state);
    assert_done(world, "create_workspace", "{'name': 'other'}");
    const void *app = assert_done(world, "create_repository",
                                  "{'name': 'app', 'url': '/a', 'workspace_id': 'other'}");

    assert_done(world, "update_repository", naming(*state, app));
    assert_done(world, "update_repository", "{'id': 'app', 'workspace_id': 'other'}");
    assert_refused(world, "update_repository", "{'id': 'app'}", "not_found", "id");
    assert_refused(world, "update_repository", "{'id': 'app', 'workspace_id': 'none'}", "not_found",
                   "workspace_id");
}

static void another_workspaces_objects_do_not_exist_for_an_actor(void **state)
{
    world_t *world = world_new(*state);
    const Workspace *other = assert_done(world, "create_workspace", "{'name': 'other'}");
    const void *app = assert_done(world, "create_repository", APP);
    world->actor->workspace_id = other->id;

    assert_refused(world, "delete_repository", naming(*state, app), "not_found", "id");
    assert_refused(world, "delete_repository", "{'id': 'app', 'workspace_id': 'default'}",
                   "not_found", "workspace_id");
    assert_refused(world, "update_workspace", "{'id': 'default'}", "not_found", "id");
}

static void a_repeated_rename_or_deletion_succeeds(void **state)
{
    world_t *world = world_new(*state);
    assert_done(world, "create_repository", APP);
    Command *commands[] = {
        world_command(world, "update_repository", "{'id': 'app', 'name': 'site'}"),
        world_command(world, "delete_repository", "{'id': 'site'}"),
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const catalog_change_t *first = world_submit(world, commands[i]);
        assert_null(first->problem);
        assert_int_equal(world_submit(world, commands[i])->problem->status, 404);
        commands[i]->repeated = true;
        assert_true(proto_equal(world_submit(world, commands[i])->result, first->result));
    }
}

static void an_unknown_or_incomplete_command_gets_a_problem(void **state)
{
    world_t *world = world_new(*state);
    Command *command = world_command(world, "create_task", "{}");
    assert_string_equal(world_submit(world, command)->problem->code, "unknown_operation");
    command->actor = NULL;
    assert_string_equal(world_submit(world, command)->problem->code, "malformed_command");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_new_object_has_its_commands_id_and_a_repeat_returns_it),
        ARENA_TEST(names_are_trimmed_and_unique_within_a_workspace),
        ARENA_TEST(unusable_names_are_refused),
        ARENA_TEST(an_update_changes_only_the_given_fields),
        ARENA_TEST(an_id_is_found_in_any_workspace_and_a_name_in_one),
        ARENA_TEST(another_workspaces_objects_do_not_exist_for_an_actor),
        ARENA_TEST(a_repeated_rename_or_deletion_succeeds),
        ARENA_TEST(an_unknown_or_incomplete_command_gets_a_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
