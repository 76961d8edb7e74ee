#include "services/launcher/acp/wire.h"
#include "tests/unit/unit.h"

#include <string.h>

static void a_pattern_takes_each_kind_of_value(UNUSED void **state)
{
    json_t *id = json_pack("[si]", "a", 1);
    buffer_t json = {0};
    wire_write(&json, "{'n':%i,'id':%v,%j,'s':%s}", INT64_C(-5000000000), id, "\"x\":{}", "y");
    assert_string_equal(json.bytes, "{\"n\":-5000000000,\"id\":[\"a\",1],\"x\":{},\"s\":\"y\"}");
    buffer_free(&json);
    json_decref(id);
}

static void a_text_is_never_read_as_a_pattern(UNUSED void **state)
{
    static const char TEXT[] = "it's 100%s \"sure\",\n'a':\\";
    buffer_t inner = {0};
    buffer_t json = {0};
    wire_write(&inner, "'text':%s", TEXT);
    wire_write(&json, "{%j}", inner.bytes);
    assert_null(strchr(json.bytes, '\n'));

    json_t *parsed = wire_parse(json.bytes, json.size);
    assert_int_equal(json_object_size(parsed), 1);
    assert_string_equal(wire_text(parsed, "text"), TEXT);
    json_decref(parsed);
    buffer_free(&inner);
    buffer_free(&json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_takes_each_kind_of_value),
        cmocka_unit_test(a_text_is_never_read_as_a_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
