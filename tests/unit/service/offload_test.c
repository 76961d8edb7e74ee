#include "common/service/offload.h"
#include "tests/unit/unit.h"

#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    sem_t may_end;
    sem_t discarded;
    bool worked;
    bool taken;
} errand_t;

static void work(void *state)
{
    errand_t *errand = state;
    sem_wait(&errand->may_end);
    errand->worked = true;
}

static void take(void *offload, void *state)
{
    ((errand_t *)state)->taken = true;
    offload_destroy(offload);
}

static void discard(void *state)
{
    sem_post(&((errand_t *)state)->discarded);
}

static void start(struct event_base *loop, errand_t *errand, offload_t **offload)
{
    sem_init(&errand->may_end, 0, 0);
    sem_init(&errand->discarded, 0, 0);
    *offload = offload_start(loop, (offload_spec_t){work, take, discard, errand, offload});
    assert_non_null(*offload);
}

static void finished_work_is_handed_to_the_loop(UNUSED void **state)
{
    static errand_t errand;
    struct event_base *loop = event_base_new();
    offload_t *offload = NULL;
    start(loop, &errand, &offload);

    sem_post(&errand.may_end);
    event_base_dispatch(loop);

    assert_true(errand.worked && errand.taken);
    assert_int_equal(sem_trywait(&errand.discarded), -1);
    event_base_free(loop);
}

static void abandoned_work_outlives_the_loop_and_is_discarded(UNUSED void **state)
{
    static errand_t errand;
    struct event_base *loop = event_base_new();
    offload_t *offload = NULL;
    start(loop, &errand, &offload);

    offload_destroy(&offload);
    event_base_free(loop);
    assert_int_equal(sem_trywait(&errand.discarded), -1);
    sem_post(&errand.may_end);
    sem_wait(&errand.discarded);

    assert_true(errand.worked && !errand.taken);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finished_work_is_handed_to_the_loop),
        cmocka_unit_test(abandoned_work_outlives_the_loop_and_is_discarded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
