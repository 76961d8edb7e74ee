#include "services/workflow-engine/store/launcher_store.h"

static const db_statement_t SELECT_LAUNCHERS = {
    .sql = "SELECT * FROM launchers WHERE epoch <> 0 ORDER BY id"};

static const db_statement_t LOCK_LAUNCHERS = {
    .sql = "SELECT * FROM launchers WHERE epoch <> 0 ORDER BY id FOR NO KEY UPDATE"};

static const db_statement_t RENEW = {
    .sql = "INSERT INTO launchers AS l"
           "       (id, name, epoch, incarnation, renewal, lease_s, slots, used_slots, labels)"
           "VALUES ($1, $2, $3, $4, $5, $6, $7, 0, to_jsonb($8::text[]))"
           "    ON CONFLICT (id) DO UPDATE"
           "   SET epoch = CASE WHEN l.restored THEN 0 ELSE $3 END, restored = false,"
           "       name = $2, incarnation = $4, renewal = $5, lease_s = $6, slots = $7,"
           "       labels = excluded.labels,"
           "       used_slots = CASE WHEN l.epoch = $3 THEN l.used_slots ELSE 0 END"
           " WHERE l.incarnation < $4 OR (l.epoch = $3 AND l.renewal < $5)"};

static const db_statement_t END_EPOCH = {.sql = "UPDATE launchers SET epoch = 0, used_slots = 0"
                                                " WHERE id = $1 AND epoch = $2 AND renewal <= $3"};

/* The newest goes first, and the list keeps 64. */
static const db_statement_t ADD_REPOSITORY = {
    .sql = "UPDATE launchers"
           "   SET repository_ids = (to_jsonb($2::text) || coalesce(repository_ids, '[]')) - 64"
           " WHERE epoch = $1 AND NOT coalesce(repository_ids, '[]') ? $2::text"};

static const db_statement_t USE_SLOTS = {
    .sql = "WITH updated AS ("
           "    UPDATE launchers l SET used_slots = l.used_slots + r.used_slots FROM {rows}"
           "     WHERE l.id = r.id AND l.epoch = r.epoch"
           "       AND (r.used_slots < 0 OR l.used_slots + r.used_slots <= l.slots)"
           "    RETURNING 1)"
           "SELECT require(false, 'a launcher') FROM updated HAVING count(*) <> {count}",
    .row_type = &launcher_record__descriptor,
    .only = "id epoch used_slots"};

static const db_statement_t REQUIRE_ENDED = {
    .sql = "SELECT require(false, 'the launchers') FROM launchers WHERE epoch = $1"};

db_query_t *launcher_store_read(db_batch_t *batch)
{
    return db_add(batch, &SELECT_LAUNCHERS);
}

db_query_t *launcher_store_lock(db_batch_t *batch)
{
    return db_add(batch, &LOCK_LAUNCHERS);
}

void launcher_store_renew(db_batch_t *batch, const Renewal *renewal)
{
    db_query_t *query = db_add(batch, &RENEW);
    db_bind_id(query, renewal->launcher_id);
    db_bind_text(query, renewal->name);
    db_bind_integer(query, renewal->epoch);
    db_bind_integer(query, renewal->incarnation);
    db_bind_integer(query, renewal->renewal);
    db_bind_integer(query, renewal->lease_s);
    db_bind_integer(query, renewal->slots);
    db_bind_texts(query, renewal->labels, renewal->n_labels);
}

void launcher_store_add_repository(db_batch_t *batch, int64_t epoch, const char *repository_id)
{
    db_query_t *query = db_add(batch, &ADD_REPOSITORY);
    db_bind_integer(query, epoch);
    db_bind_text(query, repository_id);
}

void launcher_store_end_epoch(db_batch_t *batch, const char *id, int64_t epoch, int64_t renewal)
{
    db_query_t *query = db_add(batch, &END_EPOCH);
    db_bind_id(query, id);
    db_bind_integer(query, epoch);
    db_bind_integer(query, renewal);
}

void launcher_store_use_slots(db_batch_t *batch, LauncherRecord *const *changes, size_t count)
{
    db_add_rows(batch, &USE_SLOTS, changes, count);
}

void launcher_store_require_ended(db_batch_t *batch, int64_t epoch)
{
    db_bind_integer(db_add(batch, &REQUIRE_ENDED), epoch);
}
