#include "services/cli/client/skim.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static const char *const NAMES[] = {"id", "tasks", NULL};
static const char TEXT[] = "{\"text\": \"a \\\"id\\\": {[\\\\\", \"tasks\": [{\"id\": \"x,}\", "
                           "\"i\": 1}, {\"idle\": {\"id\": 2}}],"
                           " \"rows\": [[1, {\"a\": \"]\"}], 2], \"id\" : 7, \"last\": null}";

static void only_the_named_members_are_kept(UNUSED void **state)
{
    json_t *value = skim_json(TEXT, NAMES);
    char *kept = json_dumps(value, JSON_COMPACT);

    assert_string_equal(kept, "{\"tasks\":[{\"id\":\"x,}\"},{}],\"id\":7}");
    free(kept);
    json_decref(value);
}

static void a_text_that_is_cut_anywhere_gives_nothing(void **state)
{
    for (size_t size = 0; size < strlen(TEXT); size++) {
        assert_null(skim_json(arena_copy(*state, TEXT, size), NAMES));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_named_members_are_kept),
        ARENA_TEST(a_text_that_is_cut_anywhere_gives_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
