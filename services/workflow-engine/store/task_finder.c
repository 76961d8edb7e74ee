#include "services/workflow-engine/store/task_finder.h"

#define KEYS "unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS k (id, text, place)"

static const db_statement_t SELECT_BY_EXTERNAL_ID = {
    .sql = "SELECT k.place, t.id FROM " KEYS ","
           "       LATERAL (SELECT id FROM tasks"
           "                 WHERE workspace_id = k.id AND external_id = k.text"
           "                   AND external_id <> '' LIMIT 1) t"};

static const db_statement_t SELECT_REQUESTS = {
    .sql = "SELECT k.place, m.* FROM " KEYS ","
           "       LATERAL (SELECT message_id FROM history"
           "                 WHERE task_id = k.id AND request_key = k.text AND request_key <> ''"
           "                 LIMIT 1) h"
           "  LEFT JOIN LATERAL (SELECT * FROM transcript"
           "                      WHERE h.message_id IS NOT NULL"
           "                        AND task_id = k.id AND id = h.message_id AND NOT continues"
           "                      ORDER BY seq DESC LIMIT 1) m ON true"};

static const db_statement_t LOCK_TASKS = {
    .sql = "SELECT FROM tasks WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE"};

/* The recursion hops from one epoch to the next in the index, rather than read every live task.
 * The index also passes over the paused tasks of a launcher that is away; the survey wakes those
 * that name any other obstacle. */
static const db_statement_t SELECT_DUE = {
    .sql = "WITH RECURSIVE in_use (epoch) AS ("
           "    SELECT min(launcher_epoch) FROM tasks WHERE launcher_epoch <> 0"
           "    UNION ALL"
           "    SELECT (SELECT min(launcher_epoch) FROM tasks"
           "             WHERE launcher_epoch <> 0 AND launcher_epoch > in_use.epoch)"
           "      FROM in_use WHERE epoch IS NOT NULL)"
           "(SELECT orphan.id"
           "   FROM in_use, LATERAL (SELECT id FROM tasks"
           "                          WHERE launcher_epoch <> 0 AND launcher_epoch = in_use.epoch"
           "                          LIMIT $2) orphan"
           "  WHERE in_use.epoch NOT IN (SELECT epoch FROM launchers))"
           "UNION ALL"
           "(SELECT stranded.id"
           "   FROM launchers l, LATERAL (SELECT id FROM tasks"
           "                               WHERE queued_at IS NOT NULL AND admitted"
           "                                 AND launcher_id = l.id AND stranded_at IS NULL"
           "                                 AND obstacle = 'launcher_slot'"
           "                               ORDER BY awaited_profile_id, obstacle LIMIT $2) stranded"
           "  WHERE l.epoch = 0)"
           "UNION ALL"
           "(SELECT id FROM tasks WHERE wake_at <= $1 ORDER BY wake_at LIMIT $2)"};

void key_list_add(key_list_t *keys, arena_t *arena, const char *id, const char *text)
{
    size_t text_count = keys->count;
    ARENA_PUSH(arena, keys->texts, text_count, text);
    ARENA_PUSH(arena, keys->ids, keys->count, id);
}

static db_query_t *find_by_keys(db_batch_t *batch, const db_statement_t *statement,
                                const key_list_t *keys)
{
    if (keys->count == 0) {
        return NULL;
    }
    db_query_t *query = db_add(batch, statement);
    db_bind_ids(query, keys->ids, keys->count);
    db_bind_texts(query, keys->texts, keys->count);
    return query;
}

db_query_t *task_find_by_external_id(db_batch_t *batch, const key_list_t *keys)
{
    return find_by_keys(batch, &SELECT_BY_EXTERNAL_ID, keys);
}

db_query_t *task_find_requests(db_batch_t *batch, const key_list_t *keys)
{
    return find_by_keys(batch, &SELECT_REQUESTS, keys);
}

void task_lock(db_batch_t *batch, const char *const *task_ids, size_t count)
{
    db_bind_ids(db_add(batch, &LOCK_TASKS), task_ids, count);
}

db_query_t *task_find_due(db_batch_t *batch, int64_t now_us, int64_t limit)
{
    db_query_t *query = db_add(batch, &SELECT_DUE);
    db_bind_time(query, now_us);
    db_bind_integer(query, limit);
    return query;
}
