#include "tests/unit/unit.h"

#include "common/api/operations.h"
#include "common/base/text.h"
#include "proto/bus.pb-c.h"

#include <string.h>

/* An engine sends it to itself. */
#define INTERNAL_MEMBER "link_pull_request"

static size_t count_of(const char *text, char letter)
{
    size_t count = 0;
    for (; *text; text++) {
        count += *text == letter;
    }
    return count;
}

static void assert_same_members(const ProtobufCMessageDescriptor *carrier, operation_kind_t kind)
{
    size_t unmatched = 0;
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        unmatched += OPERATIONS[i].kind == kind;
    }
    for (size_t i = 0; i < carrier->n_fields; i++) {
        const ProtobufCFieldDescriptor *member = &carrier->fields[i];
        if ((member->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
            !text_equal(member->name, INTERNAL_MEMBER)) {
            const operation_t *operation = operation_named(member->name);
            assert_non_null(operation);
            assert_int_equal(operation->kind, kind);
            assert_ptr_equal(operation->request, member->descriptor);
            unmatched--;
        }
    }
    assert_int_equal(unmatched, 0);
}

static void commands_and_queries_are_those_of_the_bus(UNUSED void **state)
{
    assert_same_members(&command__descriptor, OPERATION_COMMAND);
    assert_same_members(&query__descriptor, OPERATION_QUERY);
}

static void paths_and_requirements_name_only_fields_of_the_request(UNUSED void **state)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        size_t in_path = 0;
        size_t required = 0;
        for (size_t field = 0; field < operation->request->n_fields; field++) {
            const char *name = operation->request->fields[field].name;
            in_path += operation_field_place(operation, name) == FIELD_IN_PATH;
            required += operation_requires(operation, name);
        }
        assert_ptr_equal(operation_named(operation->name), operation);
        assert_int_equal(in_path, count_of(operation->path, '{'));
        assert_int_equal(required,
                         operation->required ? count_of(operation->required, ' ') + 1 : 0);
    }
}

/* Such routes are about the whole deployment. */
static bool is_for_operations(const operation_t *operation)
{
    return text_starts_with(operation->path, "/ops/") ||
           text_starts_with(operation->path, "/webhook") ||
           (text_starts_with(operation->path, "/storms") &&
            !text_equal(operation->name, "list_activity"));
}

static void roles_that_only_watch_can_only_read(UNUSED void **state)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        bool readable = text_equal(operation->method, "GET") && !is_for_operations(operation) &&
                        !strstr(operation->path, "tokens") &&
                        !text_equal(operation->name, "get_failure_output");
        bool for_oncall = operation->least_role == TOKEN__ROLE__ONCALL;
        assert_int_equal(operation_allows(operation, TOKEN__ROLE__VIEWER), readable);
        assert_int_equal(operation_allows(operation, TOKEN__ROLE__ONCALL), readable || for_oncall);
        if (text_starts_with(operation->path, "/ops/")) {
            assert_false(operation_allows(operation, TOKEN__ROLE__ADMIN));
        }
        if (for_oncall) {
            assert_true(is_for_operations(operation));
            assert_false(operation_allows(operation, TOKEN__ROLE__ADMIN));
        }
        assert_false(operation_allows(operation, TOKEN__ROLE__NO_ROLE));
        assert_true(operation_allows(operation, TOKEN__ROLE__OPERATOR));
    }
}

static void only_the_operator_defines_what_runs_on_a_launcher(UNUSED void **state)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        bool guarded = text_starts_with(operation->path, "/repositories") ||
                       text_starts_with(operation->path, "/agent-profiles") ||
                       text_starts_with(operation->path, "/workspaces");
        if (guarded && operation->kind == OPERATION_COMMAND) {
            assert_false(operation_allows(operation, TOKEN__ROLE__ADMIN));
        }
    }
}

/* The gateway confines an agent by the task or the workflow that a request names. */
static void agents_use_only_operations_that_name_their_task_or_workflow(UNUSED void **state)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        if (operation_allows(operation, TOKEN__ROLE__AGENT)) {
            assert_int_not_equal(operation->kind, OPERATION_STREAM); /* a launcher relays none */
            assert_true(text_starts_with(operation->path, "/tasks/{task_id}") ||
                        text_equal(operation->name, "get_workflow"));
        }
    }
    assert_true(operation_allows(operation_named("step_complete"), TOKEN__ROLE__AGENT));
    assert_false(operation_allows(operation_named("answer_permission"), TOKEN__ROLE__AGENT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_and_queries_are_those_of_the_bus),
        cmocka_unit_test(paths_and_requirements_name_only_fields_of_the_request),
        cmocka_unit_test(roles_that_only_watch_can_only_read),
        cmocka_unit_test(only_the_operator_defines_what_runs_on_a_launcher),
        cmocka_unit_test(agents_use_only_operations_that_name_their_task_or_workflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
