#include "tests/unit/unit.h"

#include "common/base/buffer.h"
#include "services/launcher/git/fiber.h"

typedef struct {
    char name;
    fiber_t *fiber;
    gate_t *gate;
    buffer_t *trace;
} walker_t;

static void pass_the_gate(void *context)
{
    walker_t *walker = context;
    gate_enter(walker->gate, 2, walker->fiber);
    buffer_printf(walker->trace, "+%c", walker->name);
    fiber_wake(walker->fiber);
    fiber_wait(walker->fiber);
    buffer_printf(walker->trace, "-%c", walker->name);
    gate_leave(walker->gate);
}

static void on_finished(void *context)
{
    fiber_destroy(&((walker_t *)context)->fiber);
}

static void a_gate_admits_its_capacity_in_order_of_arrival(UNUSED void **state)
{
    struct event_base *loop = event_base_new();
    gate_t gate = {0};
    buffer_t trace = {0};
    walker_t walkers[4];
    for (size_t i = 0; i < COUNT_OF(walkers); i++) {
        fiber_t *fiber = fiber_new(loop, pass_the_gate, on_finished, &walkers[i]);
        walkers[i] = (walker_t){(char)('a' + i), fiber, &gate, &trace};
    }

    event_base_dispatch(loop);

    assert_string_equal(buffer_text(&trace), "+a+b-a-b+c+d-c-d");
    assert_int_equal(gate.inside, 0);
    assert_null(walkers[3].fiber);
    buffer_free(&trace);
    event_base_free(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gate_admits_its_capacity_in_order_of_arrival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
