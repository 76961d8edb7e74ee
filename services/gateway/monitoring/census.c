#include "services/gateway/monitoring/census.h"

#include "common/base/buffer.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"

#define OLDEST_AGE(since)                                                                          \
    "(extract(epoch FROM now() - min(" since ")) * 1000)::bigint AS oldest_age_ms"
#define COUNT(queue, since, rows)                                                                  \
    {                                                                                              \
        .sql = "SELECT " queue                                                                     \
               "::text AS queue, count(*) AS depth, " OLDEST_AGE(since) " FROM (" rows             \
                                                                        ") AS waiting GROUP BY 1"  \
    }

/* A line's index has each lane in order of priority and then of age. So this hops from the oldest
 * task of one priority to that of the next, and a line's length costs nothing. `before` is the task
 * that it hops from. */
#define FIRST_OF(line, lane, condition)                                                            \
    "(SELECT " lane ", priority, queued_at FROM (" line ") AS line WHERE " condition               \
    " ORDER BY " lane ", priority DESC, queued_at LIMIT 1)"
#define OLDEST_OF_EACH_PRIORITY(name, line, lane, first, same_lane, next_lane)                     \
    name " AS (" FIRST_OF(                                                                         \
        line, lane,                                                                                \
        first) " UNION ALL SELECT next.* FROM " name " before,"                                    \
               " LATERAL (" FIRST_OF(                                                              \
                   line, lane,                                                                     \
                   same_lane                                                                       \
                   " AND priority < before.priority") " UNION ALL " FIRST_OF(line, lane,           \
                                                                             next_lane) " LIMIT "  \
                                                                                        "1) next)"

#define LAUNCHER_LANE "launcher_id, awaited_profile_id, obstacle"
#define SAME_WAIT                                                                                  \
    " AND awaited_profile_id = before.awaited_profile_id AND obstacle = before.obstacle"
#define OLDEST_WITHOUT_HOME                                                                        \
    OLDEST_OF_EACH_PRIORITY("unbound", CENSUS_LAUNCHER_LINE_TASKS, LAUNCHER_LANE,                  \
                            "launcher_id IS NULL", "launcher_id IS NULL" SAME_WAIT,                \
                            "launcher_id IS NULL AND (awaited_profile_id, obstacle)"               \
                            " > (before.awaited_profile_id, before.obstacle)")
#define OLDEST_WITH_HOME                                                                           \
    OLDEST_OF_EACH_PRIORITY(                                                                       \
        "bound", CENSUS_LAUNCHER_LINE_TASKS, LAUNCHER_LANE, "launcher_id IS NOT NULL",             \
        "launcher_id = before.launcher_id" SAME_WAIT,                                              \
        "(" LAUNCHER_LANE ") > (before.launcher_id, before.awaited_profile_id, before.obstacle)")
#define OLDEST_IN_STEPS                                                                            \
    OLDEST_OF_EACH_PRIORITY("steps", CENSUS_WIP_LINE_TASKS, "workflow_step_id",                    \
                            "workflow_step_id > '" ID_BEFORE_ALL "'",                              \
                            "workflow_step_id = before.workflow_step_id",                          \
                            "workflow_step_id > before.workflow_step_id")

const db_statement_t CENSUSES[CENSUS_COUNT] = {
    [CENSUS_LAUNCHER_LINE] =
        {.sql =
             "WITH RECURSIVE " OLDEST_WITHOUT_HOME ", " OLDEST_WITH_HOME
             " SELECT obstacle::text AS queue, " OLDEST_AGE(
                 "queued_at") " FROM (TABLE unbound UNION ALL TABLE bound) AS oldest GROUP BY 1"},
    [CENSUS_WIP_LINE] = {.sql = "WITH RECURSIVE " OLDEST_IN_STEPS
                                " SELECT 'wip_slot'::text AS queue, " OLDEST_AGE(
                                    "queued_at") " FROM steps GROUP BY 1"},
    [CENSUS_PERMISSIONS] = COUNT("waiting_for", "updated_at", CENSUS_PERMISSIONS_TASKS),
    [CENSUS_PULL_REQUEST_CHECKS] =
        COUNT("waiting_for", "checking_at", CENSUS_PULL_REQUEST_CHECKS_TASKS),
    [CENSUS_DUE_WAKES] = COUNT("'due_wakes'", "wake_at", CENSUS_DUE_WAKES_TASKS),
    [CENSUS_PROJECTION_BACKLOG] =
        COUNT("'projection_backlog'", "created_at", "SELECT * FROM projection_backlog"),
    [CENSUS_WEBHOOKS] = COUNT("'webhooks'", "queued_at",
                              "SELECT * FROM webhook_deliveries WHERE status = 'pending'"),
};

const db_statement_t CENSUS_OF_TALLIES = {
    .sql = "SELECT waiting_for::text AS queue, sum(tasks)::bigint AS depth FROM task_tallies"
           " WHERE NOT archived AND waiting_for <> '' GROUP BY 1"};

census_t census_of(queue_kind_t kind)
{
    switch (kind) {
    case QUEUE_WIP_SLOT:
        return CENSUS_WIP_LINE;
    case QUEUE_PERMISSION:
        return CENSUS_PERMISSIONS;
    case QUEUE_PULL_REQUEST_CHECK:
        return CENSUS_PULL_REQUEST_CHECKS;
    case QUEUE_DUE_WAKES:
        return CENSUS_DUE_WAKES;
    case QUEUE_PROJECTION_BACKLOG:
        return CENSUS_PROJECTION_BACKLOG;
    case QUEUE_WEBHOOKS:
        return CENSUS_WEBHOOKS;
    default:
        return CENSUS_LAUNCHER_LINE;
    }
}

static Problem *no_queue_of_tasks(arena_t *arena, const char *name)
{
    buffer_t names = {0};
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        if (QUEUES[kind].has_tasks) {
            buffer_printf(&names, "%s%s", names.size ? ", " : "", QUEUES[kind].name);
        }
    }
    return problem_invalid(arena, "queue", "\"%s\" is no queue of tasks; those are %s", name,
                           buffer_finish(&names, arena));
}

Problem *census_narrow_request(arena_t *arena, ListTasksRequest *request)
{
    queue_kind_t kind = queue_named(request->queue);
    if (kind == QUEUE_COUNT || !QUEUES[kind].has_tasks) {
        return no_queue_of_tasks(arena, request->queue);
    }
    Task__WaitingFor implied = proto_enum_value(&task__waiting_for__descriptor, request->queue);
    if (implied && request->waiting_for && request->waiting_for != implied) {
        return problem_invalid(arena, "waiting_for", "the tasks of queue \"%s\" all wait for that",
                               request->queue);
    }
    request->waiting_for = implied ? implied : request->waiting_for;
    return NULL;
}
