/* What protobuf-c and the transcoder assume of every message that is sent, stored or served. */
#include "tests/unit/unit.h"

#include "common/api/operations.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

enum {
    MAX_DEPTH = 16
};

typedef void field_check_fn(const ProtobufCFieldDescriptor *field, size_t depth);

/* NOLINTNEXTLINE(misc-no-recursion): it stops at MAX_DEPTH. */
static void walk(const ProtobufCMessageDescriptor *type, size_t depth, field_check_fn *check)
{
    for (size_t i = 0; i < type->n_fields; i++) {
        check(&type->fields[i], depth);
        if (type->fields[i].type == PROTOBUF_C_TYPE_MESSAGE && depth < MAX_DEPTH) {
            walk(type->fields[i].descriptor, depth + 1, check);
        }
    }
}

static void walk_everything(field_check_fn *check)
{
    walk(&envelope__descriptor, 0, check);
    walk(&task_aggregate__descriptor, 0, check);
    walk(&catalog__descriptor, 0, check);
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        walk(OPERATIONS[i].request, 0, check);
        walk(OPERATIONS[i].result, 0, check);
    }
}

static void check_depth(const ProtobufCFieldDescriptor *field, size_t depth)
{
    if (depth == MAX_DEPTH) {
        fail_msg("the message that has \"%s\" contains itself", field->name);
    }
}

static void no_message_contains_itself(UNUSED void **state)
{
    walk_everything(check_depth);
}

static void check_type(const ProtobufCFieldDescriptor *field, UNUSED size_t depth)
{
    static const uintmax_t KNOWN[] = {
        PROTOBUF_C_TYPE_INT32, PROTOBUF_C_TYPE_INT64,   PROTOBUF_C_TYPE_DOUBLE,
        PROTOBUF_C_TYPE_BOOL,  PROTOBUF_C_TYPE_ENUM,    PROTOBUF_C_TYPE_STRING,
        PROTOBUF_C_TYPE_BYTES, PROTOBUF_C_TYPE_MESSAGE,
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++) {
        if (field->type == KNOWN[i]) {
            return;
        }
    }
    fail_msg("the transcoder does not know the type of \"%s\"", field->name);
}

static void every_field_has_a_type_that_the_transcoder_knows(UNUSED void **state)
{
    walk_everything(check_type);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_message_contains_itself),
        cmocka_unit_test(every_field_has_a_type_that_the_transcoder_knows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
