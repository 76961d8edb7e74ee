#include "common/base/proto.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "tests/unit/unit.h"

static const LauncherRecord *launcher(arena_t *arena)
{
    LauncherRecord *record = PROTO_NEW(arena, launcher_record);
    record->id = "launcher";
    record->epoch = 1;
    return record;
}

/* The workspaces "loud" and "quiet", each with one profile of its own name. */
static waiting_line_t *line_of_two(arena_t *arena)
{
    Catalog *catalog = PROTO_NEW(arena, catalog);
    const char *names[] = {"loud", "quiet"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Workspace *workspace = PROTO_NEW(arena, workspace);
        AgentProfile *profile = PROTO_NEW(arena, agent_profile);
        workspace->id = profile->workspace_id = profile->id = names[i];
        PROTO_PUSH(arena, catalog, workspaces, workspace);
        PROTO_PUSH(arena, catalog, agent_profiles, profile);
    }
    waiting_line_t *line = waiting_line_new();
    waiting_line_use_catalog(line, catalog);
    return line;
}

static bool add(waiting_line_t *line, const char *profile, int64_t queued_at, int32_t priority)
{
    TaskRecord task = TASK_RECORD__INIT;
    task.id = profile;
    task.awaited_profile_id = profile;
    task.queued_at = queued_at;
    task.priority = priority;
    return waiting_line_add(line, &task, false);
}

static int64_t take(waiting_line_t *line, arena_t *arena)
{
    return waiting_line_take(line, waiting_line_next(line, launcher(arena))).queued_at;
}

static void slots_go_to_the_workspace_with_the_fewest_agents(void **state)
{
    waiting_line_t *line = line_of_two(*state);
    shares_find(&line->shares, "loud")->live_agents = 2;
    for (int i = 0; i < 4; i++) {
        add(line, "loud", 1 + i, 9);
        add(line, "quiet", 11 + i, i == 3);
    }

    const int64_t expected[] = {14, 11, 1, 12, 2, 13, 3, 4};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(take(line, *state), expected[i]);
    }
    waiting_line_destroy(&line);
}

static void a_full_line_still_has_room_for_another_lane(void **state)
{
    waiting_line_t *line = line_of_two(*state);
    int64_t count = 0;
    while (add(line, "loud", count + 1, 0)) {
        count++;
    }

    assert_int_equal(count, 100000);
    assert_true(add(line, "quiet", count + 1, 0));
    waiting_line_destroy(&line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(slots_go_to_the_workspace_with_the_fewest_agents),
        ARENA_TEST(a_full_line_still_has_room_for_another_lane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
