#include "tests/unit/unit.h"

#include "services/gateway/reads/reads.h"
#include "services/gateway/rest/json_body.h"
#include "services/gateway/rest/route.h"

static void every_operation_is_reached_by_its_own_route(void **state)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        assert_ptr_equal(route_find(*state, operation->method, operation->path).operation,
                         operation);
        assert_int_equal(reads_first_step(operation->name) != NULL,
                         operation->kind == OPERATION_READ);
    }
}

static void a_route_captures_its_fields(void **state)
{
    route_t route = route_find(*state, "DELETE", "/tasks/a%2Fb/messages/c");

    assert_int_equal(route.capture_count, 2);
    assert_string_equal(route.captures[0].name, "task_id");
    assert_string_equal(route.captures[0].value, "a%2Fb");
    assert_string_equal(route.captures[1].value, "c");
}

static void a_miss_says_which_methods_the_path_has(void **state)
{
    assert_string_equal(route_find(*state, "PUT", "/tasks").allowed, "POST, GET");
    const char *const strangers[] = {"", "/", "/task", "/tasksx", "/tasks//start", "/tasks/a/b"};
    for (size_t i = 0; i < COUNT_OF(strangers); i++) {
        route_t route = route_find(*state, "POST", strangers[i]);
        assert_null(route.operation);
        assert_string_equal(route.allowed, "");
    }
}

static void broken_json_is_traced_to_its_field(void **state)
{
    static const char *const CASES[][3] = {
        {"{\"a\":\"x,\\\"y\",\"title\":\"\xFF\"}", "invalid_utf8", "title"},
        {"{\"rows\":[{\"a\":1},{\"b\":1,\"b\":2}]}", "duplicate_field", "rows[1].b"},
        {"{\"a\":{\"b\":[]},\"c\":tru}", "malformed_json", "c"},
        {"{\"a\":\"cut\\", "malformed_json", "a"},
        {"{\"a\":1,}", "malformed_json", ""},
        {"{} ]],\"", "malformed_json", ""},
        {"[[[[[[[[[[[[?", "malformed_json", "[0][0][0][0][0][0][0][0]"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        buffer_t body = {0};
        buffer_append_text(&body, CASES[i][0]);
        json_t *object = NULL;
        const Problem *problem = json_body_parse(*state, &body, &object);
        buffer_free(&body);

        assert_non_null(problem);
        assert_string_equal(problem->code, CASES[i][1]);
        assert_string_equal(problem->field, CASES[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_operation_is_reached_by_its_own_route),
        ARENA_TEST(a_route_captures_its_fields),
        ARENA_TEST(a_miss_says_which_methods_the_path_has),
        ARENA_TEST(broken_json_is_traced_to_its_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
