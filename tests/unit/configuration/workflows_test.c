#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "tests/unit/configuration/world.h"

#include <string.h>

static const char FILE_TEXT[] = "{version: 2, type: kandev_workflow, workflows: ["
                                "{name: One, steps: [{name: A, position: 0}]},"
                                "{name: Two, steps: [{name: A, position: 0}]}]}";

static Command *import_command(world_t *world, const char *request)
{
    Command *command = world_command(world, "import_workflows", request);
    command->import_workflows->file =
        (ProtobufCBinaryData){strlen(FILE_TEXT), (uint8_t *)FILE_TEXT};
    return command;
}

static void a_repeated_import_gives_its_first_result(void **state)
{
    world_t *world = world_new(*state);
    const Command *command = import_command(world, "{}");

    const catalog_change_t *first = world_submit(world, command);
    const catalog_change_t *again = world_submit(world, command);
    const catalog_change_t *other = world_submit(world, import_command(world, "{}"));

    assert_int_equal(((const WorkflowImport *)first->result)->n_created, 2);
    assert_true(proto_equal(first->result, again->result));
    assert_int_equal(again->write_count, 0);
    assert_int_equal(((const WorkflowImport *)other->result)->n_skipped, 2);
}

static void replacing_a_workflow_with_itself_writes_nothing(void **state)
{
    world_t *world = world_new(*state);
    world_submit(world, import_command(world, "{}"));

    const catalog_change_t *change =
        world_submit(world, import_command(world, "{'replace': true}"));

    assert_int_equal(((const WorkflowImport *)change->result)->n_replaced, 2);
    assert_int_equal(change->write_count, 0);
}

static void a_repeated_creation_of_a_step_returns_it(void **state)
{
    world_t *world = world_new(*state);
    const Command *command =
        world_command(world, "create_step", "{'workflow_id': 'Kanban', 'name': 'Test'}");
    const catalog_change_t *first = world_submit(world, command);
    PROTO_PUSH(world->arena, world->catalog->workflows[0], steps, (Step *)first->result);

    const catalog_change_t *again = world_submit(world, command);

    assert_true(proto_equal(first->result, again->result));
    assert_int_equal(again->write_count, 0);
}

static void a_step_ends_at_the_position_that_it_was_given(void **state)
{
    world_t *world = world_new(*state);
    for (int from = 0; from < 4; from++) {
        for (int to = 0; to <= 4; to++) {
            const char *request =
                arena_printf(*state, "{'workflow_id': 'Kanban', 'id': '%s', 'position': %d}",
                             world->catalog->workflows[0]->steps[from]->id, to);
            const Step *step = assert_done(world, "update_step", request);
            assert_int_equal(step->position, to < 3 ? to : 3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_repeated_import_gives_its_first_result),
        ARENA_TEST(replacing_a_workflow_with_itself_writes_nothing),
        ARENA_TEST(a_repeated_creation_of_a_step_returns_it),
        ARENA_TEST(a_step_ends_at_the_position_that_it_was_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
