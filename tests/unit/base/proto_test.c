#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "proto/bus.pb-c.h"

static Command *sample(arena_t *arena)
{
    Command *command = PROTO_NEW(arena, command);
    command->id = "one";
    PROTO_PUSH(arena, command, given, "title");
    command->request_case = COMMAND__REQUEST_CREATE_TASK;
    command->create_task = PROTO_NEW(arena, create_task_request);
    command->create_task->priority = 3;
    return command;
}

static void a_copy_is_equal_and_outlives_its_original(void **state)
{
    arena_t *other = arena_new();
    const Command *copy = proto_copy(*state, sample(other));
    arena_destroy(&other);
    assert_true(proto_equal(copy, sample(*state)));
}

static void a_shallow_copy_shares_what_is_nested(void **state)
{
    Command *original = sample(*state);
    Command *copy = proto_copy_shallow(*state, original);
    copy->id = "two";
    assert_string_equal(original->id, "one");
    assert_ptr_equal(copy->create_task, original->create_task);
}

static void a_difference_at_any_depth_makes_messages_unequal(void **state)
{
    Command *changed[] = {sample(*state), sample(*state), sample(*state),
                          sample(*state), sample(*state), NULL};
    changed[0]->id = "two";
    changed[1]->given[0] = "priority";
    changed[2]->n_given = 0;
    changed[3]->create_task->priority = 4;
    changed[4]->request_case = COMMAND__REQUEST__NOT_SET;
    for (size_t i = 0; i < COUNT_OF(changed); i++) {
        assert_false(proto_equal(sample(*state), changed[i]));
        assert_false(proto_equal(changed[i], sample(*state)));
    }
}

static void bytes_that_are_cut_short_are_no_message(void **state)
{
    ProtobufCBinaryData packed = proto_pack(*state, sample(*state));
    packed.len--;
    assert_null(proto_unpack(*state, &command__descriptor, packed));
}

static void fields_are_reached_by_name_and_through_their_oneof(void **state)
{
    const Command *command = sample(*state);
    assert_string_equal(proto_text(command, "id"), "one");
    assert_string_equal(proto_text(command, "no_such_field"), "");
    assert_ptr_equal(proto_oneof_message(command), command->create_task);
    assert_null(proto_oneof_message(PROTO_NEW(*state, command)));
}

static void enum_names_are_lower_case_and_empty_when_absent_or_unknown(void **state)
{
    const ProtobufCEnumDescriptor *roles = &token__role__descriptor;
    assert_string_equal(proto_enum_name(*state, roles, TOKEN__ROLE__ADMIN), "admin");
    assert_string_equal(proto_enum_name(*state, roles, 0), "");
    assert_string_equal(proto_enum_name(*state, roles, 99), "");
    assert_int_equal(proto_enum_value(roles, "Admin"), TOKEN__ROLE__ADMIN);
    assert_int_equal(proto_enum_value(roles, "king"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_copy_is_equal_and_outlives_its_original),
        ARENA_TEST(a_shallow_copy_shares_what_is_nested),
        ARENA_TEST(a_difference_at_any_depth_makes_messages_unequal),
        ARENA_TEST(bytes_that_are_cut_short_are_no_message),
        ARENA_TEST(fields_are_reached_by_name_and_through_their_oneof),
        ARENA_TEST(enum_names_are_lower_case_and_empty_when_absent_or_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
