#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "common/failure/failure.h"

static Failure *state_of(arena_t *arena, const char *id, int scope, const char *session_id)
{
    Failure *state = PROTO_NEW(arena, failure);
    state->id = id;
    state->scope = scope;
    state->session_id = session_id;
    return state;
}

static Failure *of_task(arena_t *arena, const char *id)
{
    return state_of(arena, id, FAILURE__SCOPE__TASK, "");
}

static Failure *of_session(arena_t *arena, const char *id, const char *session_id)
{
    return state_of(arena, id, FAILURE__SCOPE__SESSION, session_id);
}

static void each_failure_shows_its_latest_state_in_that_states_order(void **state)
{
    Failure *states[] = {of_task(*state, "a"), of_session(*state, "b", "s"), of_task(*state, "a")};
    size_t count = 0;

    Failure **active = failure_active(*state, states, COUNT_OF(states), &count);

    assert_int_equal(count, 2);
    assert_ptr_equal(active[0], states[1]);
    assert_ptr_equal(active[1], states[2]);
}

static void resolving_a_sessions_failure_leaves_the_tasks(void **state)
{
    Failure *states[] = {of_task(*state, "a"), of_session(*state, "b", "s"),
                         of_session(*state, "b", "s")};
    states[2]->resolved = true;
    size_t count = 0;

    Failure **active = failure_active(*state, states, COUNT_OF(states), &count);

    assert_ptr_equal(failure_of_task(active, count), states[0]);
    assert_null(failure_of_session(active, count, "s"));
}

static void each_owner_sees_only_its_own_newest_failure(void **state)
{
    Failure *active[] = {of_task(*state, "a"), of_task(*state, "b"), of_session(*state, "c", "one"),
                         of_session(*state, "d", "two")};
    assert_ptr_equal(failure_of_task(active, COUNT_OF(active)), active[1]);
    assert_ptr_equal(failure_of_session(active, COUNT_OF(active), "one"), active[2]);
    assert_null(failure_of_session(active, COUNT_OF(active), "three"));
    assert_null(failure_of_session(active, COUNT_OF(active), ""));
    assert_null(failure_of_task(NULL, 0));
}

static void a_missing_or_unknown_scope_becomes_the_owners(void **state)
{
    Failure *states[] = {state_of(*state, "a", 0, ""), state_of(*state, "b", 99, "s")};
    size_t count = 0;

    Failure **active = failure_active(*state, states, COUNT_OF(states), &count);

    assert_int_equal(failure_of_task(active, count)->scope, FAILURE__SCOPE__TASK);
    assert_string_equal(failure_of_task(active, count)->resource, "");
    assert_int_equal(failure_of_session(active, count, "s")->scope, FAILURE__SCOPE__SESSION);
    assert_int_equal(states[1]->scope, 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_failure_shows_its_latest_state_in_that_states_order),
        ARENA_TEST(resolving_a_sessions_failure_leaves_the_tasks),
        ARENA_TEST(each_owner_sees_only_its_own_newest_failure),
        ARENA_TEST(a_missing_or_unknown_scope_becomes_the_owners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
