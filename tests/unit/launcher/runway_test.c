#include "services/launcher/execution/runway.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum {
    MAX_LAUNCHES = 1 << 16,
    WAITING = 3
};

static struct event_base *loop;
static runway_t *runway;
static runway_place_t *places;
static runway_place_t *first_waiting;
static runway_place_t *begun[WAITING];
static size_t begun_count;

static void begin(void *place)
{
    begun[begun_count++] = place;
}

static int crowd_the_runway(UNUSED void **state)
{
    loop = event_base_new();
    runway = runway_new(loop);
    places = memory_new(MAX_LAUNCHES * sizeof *places);
    begun_count = 0;
    for (first_waiting = places; runway_enter(runway, first_waiting, begin, first_waiting);) {
        first_waiting++;
    }
    for (size_t i = 1; i < WAITING; i++) {
        assert_false(runway_enter(runway, first_waiting + i, begin, first_waiting + i));
    }
    return 0;
}

static int clear_away(UNUSED void **state)
{
    runway_destroy(&runway);
    event_base_free(loop);
    free(places);
    return 0;
}

static void a_freed_place_goes_to_the_first_that_still_waits(UNUSED void **state)
{
    runway_leave(runway, first_waiting);
    runway_leave(runway, &places[0]);
    assert_int_equal(begun_count, 0);
    event_base_loop(loop, EVLOOP_NONBLOCK);
    assert_ptr_equal(begun[0], first_waiting + 1);
}

static void launches_that_hang_hold_up_nobody_for_long(UNUSED void **state)
{
    event_base_dispatch(loop);
    assert_int_equal(begun_count, WAITING);
    for (size_t i = 0; i < WAITING; i++) {
        assert_ptr_equal(begun[i], first_waiting + i);
    }
}

#define CROWDED(test) cmocka_unit_test_setup_teardown(test, crowd_the_runway, clear_away)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CROWDED(a_freed_place_goes_to_the_first_that_still_waits),
        CROWDED(launches_that_hang_hold_up_nobody_for_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
