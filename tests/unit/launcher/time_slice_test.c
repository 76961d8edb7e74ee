#include "services/launcher/guardian/time_slice.h"
#include "tests/unit/unit.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NICEST = 19
};

static struct sched_attr own_attributes(void)
{
    struct sched_attr attributes = {0};
    assert_int_equal(syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0), 0);
    return attributes;
}

static void the_slice_grows_and_the_niceness_stays(UNUSED void **state)
{
    assert_int_equal(setpriority(PRIO_PROCESS, 0, NICEST), 0);
    struct sched_attr before = own_attributes();
    time_slice_lengthen();
    struct sched_attr after = own_attributes();

    assert_int_equal(after.sched_nice, NICEST);
    assert_int_equal(after.sched_policy, before.sched_policy);
    /* A kernel that has no slices to choose reports none. */
    bool can_choose = before.sched_runtime && before.sched_policy == SCHED_NORMAL;
    assert_int_equal(after.sched_runtime, can_choose ? 5 * 1000 * 1000 : before.sched_runtime);
}

static void an_operators_policy_is_left_alone(UNUSED void **state)
{
    struct sched_attr chosen = {.size = sizeof chosen,
                                .sched_policy = SCHED_BATCH,
                                .sched_nice = NICEST,
                                .sched_runtime = 1000 * 1000};
    assert_int_equal(syscall(SYS_sched_setattr, 0, &chosen, 0), 0);
    struct sched_attr before = own_attributes();
    time_slice_lengthen();
    struct sched_attr after = own_attributes();

    assert_int_equal(after.sched_policy, SCHED_BATCH);
    assert_int_equal(after.sched_runtime, before.sched_runtime);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slice_grows_and_the_niceness_stays),
        cmocka_unit_test(an_operators_policy_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
