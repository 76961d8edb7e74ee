#include "services/workflow-engine/store/line_store.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/membership.h"

#define LINE(condition, limit)                                                                     \
    "(SELECT id, launcher_id, awaited_profile_id, obstacle, priority, queued_at FROM tasks"        \
    "  WHERE queued_at IS NOT NULL AND admitted AND " condition                                    \
    "  ORDER BY launcher_id, awaited_profile_id, obstacle, priority DESC, queued_at"               \
    "  LIMIT " limit ")"

#define FIRST_UNBOUND LINE("launcher_id IS NULL", "1")
#define NEXT_UNBOUND                                                                               \
    LINE("launcher_id IS NULL"                                                                     \
         " AND (awaited_profile_id, obstacle) > (h.awaited_profile_id, h.obstacle)",               \
         "1")
#define FIRST_BOUND LINE("launcher_id IS NOT NULL", "1")
#define NEXT_BOUND                                                                                 \
    LINE("(launcher_id, awaited_profile_id, obstacle)"                                             \
         " > (h.launcher_id, h.awaited_profile_id, h.obstacle)",                                   \
         "1")

/* Each recursion hops from one head to the next in the index, so a line's length costs nothing. */
static const db_statement_t SELECT_HEADS = {
    .sql = "WITH RECURSIVE"
           "  unbound AS (" FIRST_UNBOUND
           "              UNION ALL SELECT n.* FROM unbound h, LATERAL " NEXT_UNBOUND " n),"
           "  bound AS (" FIRST_BOUND
           "            UNION ALL SELECT n.* FROM bound h, LATERAL " NEXT_BOUND " n)"
           "SELECT * FROM unbound UNION ALL SELECT * FROM bound"};

#define SAME_WAIT                                                                                  \
    " AND awaited_profile_id = $1 AND obstacle = $2"                                               \
    " AND (cardinality($4::text[]) = 0 OR missing_labels <> to_jsonb($4))"

static const db_statement_t SELECT_UNBOUND = {.sql = LINE("launcher_id IS NULL" SAME_WAIT, "$3")};
static const db_statement_t SELECT_BOUND = {.sql = LINE("launcher_id = $5" SAME_WAIT, "$3")};

static const db_statement_t SELECT_DEPLOYMENT = {
    .sql =
        "SELECT catalog_revision, (SELECT count(*) FROM replicas"
        "                           WHERE service = 'workflow-engine' AND " MEMBERSHIP_IS_LIVE ")"
        "  FROM deployment"};

#define LIMITED "SELECT id, live_agents FROM workspaces WHERE max_live_agents > 0 ORDER BY id"

static const db_statement_t SELECT_LIMITED = {.sql = LIMITED};
static const db_statement_t LOCK_LIMITED = {.sql = LIMITED " FOR NO KEY UPDATE"};

static const db_statement_t COUNT_LIVE_TASKS = {
    .sql = "SELECT workspace_id AS id, count(*)::integer AS live_agents FROM tasks"
           " WHERE launcher_epoch <> 0 GROUP BY workspace_id"};

static const db_statement_t ADD_AGENTS = {
    .sql = "WITH updated AS ("
           "    UPDATE workspaces w SET live_agents = w.live_agents + r.live_agents FROM {rows}"
           "     WHERE w.id = r.id"
           "       AND (r.live_agents < 0 OR w.live_agents + r.live_agents <= w.max_live_agents)"
           "    RETURNING 1)"
           "SELECT require(false, 'a workspace') FROM updated HAVING count(*) <> {count}",
    .row_type = &workspace_load__descriptor};

/* An agent with no idle timeout is idle only on its way out. */
static const db_statement_t SELECT_IDLE = {
    .sql = "SELECT id FROM (SELECT t.id, s.phase = 'idle' AND p.idle_timeout_s > 0 AS stays"
           "                  FROM tasks t JOIN sessions s ON s.task_id" DB_IS(
               "t.id") "                       JOIN agent_profiles p ON p.id = s.agent_profile_id"
                       "                 WHERE t.launcher_epoch <> 0 AND t.workspace_id = $1"
                       "                   AND s.phase IN ('idle', 'stopping')"
                       "                 ORDER BY stays, t.updated_at LIMIT $2) first"
                       " WHERE stays"};

db_query_t *line_store_find_heads(db_batch_t *batch)
{
    return db_add(batch, &SELECT_HEADS);
}

db_query_t *line_store_find_behind(db_batch_t *batch, const TaskRecord *head, int64_t limit)
{
    bool bound = !text_empty(head->launcher_id);
    db_query_t *query = db_add(batch, bound ? &SELECT_BOUND : &SELECT_UNBOUND);
    db_bind_id(query, head->awaited_profile_id);
    db_bind_text(query, proto_enum_name(db_batch_arena(batch), &task__waiting_for__descriptor,
                                        (int)head->obstacle));
    db_bind_integer(query, limit);
    db_bind_texts(query, head->missing_labels, head->n_missing_labels);
    if (bound) {
        db_bind_id(query, head->launcher_id);
    }
    return query;
}

db_query_t *line_store_read_deployment(db_batch_t *batch)
{
    return db_add(batch, &SELECT_DEPLOYMENT);
}

db_query_t *line_store_read_limited(db_batch_t *batch)
{
    return db_add(batch, &SELECT_LIMITED);
}

db_query_t *line_store_lock_limited(db_batch_t *batch)
{
    return db_add(batch, &LOCK_LIMITED);
}

db_query_t *line_store_count_live(db_batch_t *batch)
{
    return db_add(batch, &COUNT_LIVE_TASKS);
}

void line_store_add_agents(db_batch_t *batch, WorkspaceLoad *const *changes, size_t count)
{
    db_add_rows(batch, &ADD_AGENTS, changes, count);
}

db_query_t *line_store_find_idle(db_batch_t *batch, const char *workspace_id, int64_t count)
{
    db_query_t *query = db_add(batch, &SELECT_IDLE);
    db_bind_id(query, workspace_id);
    db_bind_integer(query, count);
    return query;
}
