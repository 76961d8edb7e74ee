#include "services/launcher/execution/tombstones.h"
#include "tests/unit/unit.h"

static void a_name_is_kept_for_its_time_and_dropped_later(void **state)
{
    enum {
        KEEP_MS = 1000,
        END_MS = 5500
    };
    tombstones_t *tombstones = tombstones_new(KEEP_MS);
    for (int now_ms = 0; now_ms < END_MS; now_ms++) {
        assert_false(tombstones_have(tombstones, arena_printf(*state, "%d", now_ms)));
        tombstones_add(tombstones, arena_printf(*state, "%d", now_ms), now_ms);
        int oldest_ms = now_ms > KEEP_MS ? now_ms - KEEP_MS : 0;
        assert_true(tombstones_have(tombstones, arena_printf(*state, "%d", oldest_ms)));
    }
    assert_false(tombstones_have(tombstones, arena_printf(*state, "%d", END_MS - 3 * KEEP_MS)));
    tombstones_destroy(&tombstones);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_name_is_kept_for_its_time_and_dropped_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
