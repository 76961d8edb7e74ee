#include "services/cli/run/tool_input.h"

#include "tests/unit/unit.h"

static void fields_are_shown_without_quotes(void **state)
{
    const char *input = "{\"command\":\"echo \\\"hi\\\"\",\"timeout\":5,\"paths\":[\"a\"]}";
    assert_string_equal(tool_input_describe(*state, input, "Run"),
                        "  command: echo \"hi\"\n  timeout: 5\n  paths: [\"a\"]");
}

static void a_value_cannot_pass_for_an_option_or_steer_the_terminal(void **state)
{
    const char *input = "{\"a\\nb\":\"one\\n  1. No\\r\\u001b[2J\\n\"}";
    assert_string_equal(tool_input_describe(*state, input, "Write"),
                        "  a b:\n    | one\n    |   1. No \xEF\xBF\xBD[2J");
}

static void only_an_input_that_adds_nothing_to_the_title_is_left_out(void **state)
{
    assert_string_equal(tool_input_describe(*state, "{\"command\":\"make\"}", "make"), "");
    assert_string_equal(tool_input_describe(*state, "{\"command\":\"make\",\"root\":true}", "make"),
                        "  command: make\n  root: true");
    assert_string_equal(tool_input_describe(*state, "{\"command\":\"ls\\nrm a\"}", "ls\nrm a"),
                        "  command:\n    | ls\n    | rm a");
}

static void anything_but_a_plain_object_is_shown_as_it_came(void **state)
{
    assert_string_equal(tool_input_describe(*state, "{\"cut\":\"sho", ""), "  {\"cut\":\"sho");
    assert_string_equal(tool_input_describe(*state, "[1]", ""), "  [1]");
    assert_string_equal(tool_input_describe(*state, "{\"a\":1,\"a\":2}", ""),
                        "  {\"a\":1,\"a\":2}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(fields_are_shown_without_quotes),
        ARENA_TEST(a_value_cannot_pass_for_an_option_or_steer_the_terminal),
        ARENA_TEST(only_an_input_that_adds_nothing_to_the_title_is_left_out),
        ARENA_TEST(anything_but_a_plain_object_is_shown_as_it_came),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
