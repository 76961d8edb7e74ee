#include "services/workflow-engine/store/key_store.h"

#include "common/base/id.h"
#include "common/db/membership.h"

static const db_statement_t TAKE_SLOTS_OF_REVOKED = {
    .sql = "UPDATE launchers SET slots = 0"
           " WHERE id = ANY (ARRAY(SELECT id FROM launcher_keys WHERE revoked_at IS NOT NULL))"
           "   AND slots > 0"};

static const db_statement_t SELECT_KEYS = {
    .sql = "SELECT id, public_key, revoked_at IS NOT NULL FROM launcher_keys"};

static const db_statement_t ADOPT_OFFLINE_TOKEN = {
    .sql = "INSERT INTO join_tokens (id, name) VALUES ($1, 'from slipway secrets')"
           "    ON CONFLICT DO NOTHING"};

static const db_statement_t LOCK_TOKEN = {
    .sql = "SELECT join_token_state(t) FROM join_tokens t WHERE id = $1 FOR UPDATE"};

/* Only a token that was made for a launcher can give a key to one that is already known. */
static const db_statement_t ENROL = {
    .sql =
        "WITH enrolled AS ("
        "    INSERT INTO launcher_keys (id, name, public_key, join_token_id)"
        "    SELECT $2::uuid, $3::text, $4::text, t.id FROM join_tokens t"
        "     WHERE t.id = $1 AND join_token_state(t) = 'open'"
        "       AND coalesce(t.launcher_id = $2, NOT EXISTS (SELECT FROM launchers WHERE id = $2))"
        "        ON CONFLICT (id) DO UPDATE"
        "       SET public_key = $4, join_token_id = $1, enrolled_at = now(), revoked_at = NULL"
        "     WHERE EXISTS (SELECT FROM join_tokens WHERE id = $1 AND launcher_id = $2)"
        "    RETURNING 1)"
        "UPDATE join_tokens SET uses = uses + 1 WHERE id = $1 AND EXISTS (SELECT FROM enrolled)"};

static const db_statement_t FIND_LAUNCHER = {
    .sql = "SELECT id, EXISTS (SELECT FROM launcher_keys k WHERE k.id = found.id) FROM ("
           "    SELECT id FROM launchers WHERE id = $1 OR name = $2"
           "     UNION SELECT id FROM launcher_keys WHERE id = $1 OR name = $2) found LIMIT 2"};

/* An open token that was made for it would let it straight back in. */
static const db_statement_t REVOKE_LAUNCHER = {
    .sql = "WITH revoked AS ("
           "    UPDATE launcher_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1"
           "    RETURNING *),"
           "token AS ("
           "    UPDATE join_tokens t SET revoked_at = coalesce(t.revoked_at, now()) FROM revoked"
           "     WHERE t.id = revoked.join_token_id AND (NOT $2 OR t.launcher_id = $1)"
           "       AND join_token_state(t) IN ('open', 'revoked') RETURNING t.id),"
           "invitations AS ("
           "    UPDATE join_tokens t SET revoked_at = now() FROM revoked"
           "     WHERE t.launcher_id = revoked.id AND t.id <> revoked.join_token_id"
           "       AND join_token_state(t) = 'open')"
           "SELECT id, name, revoked_at, (SELECT id FROM token) AS revoked_join_token_id"
           "  FROM revoked"};

/* A repeated command finds its own row. */
static const db_statement_t ADD_TOKEN = {
    .sql = "INSERT INTO join_tokens AS t (id, name, launcher_id, max_uses, expires_at)"
           "VALUES ($1, $2, $3, $4, now() + $5::bigint * interval '1s')"
           "    ON CONFLICT (id) DO UPDATE SET name = t.name"
           " RETURNING t.*, join_token_state(t) AS state"};

static const db_statement_t REVOKE_TOKEN = {
    .sql = "UPDATE join_tokens t SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1"
           " RETURNING t.*, join_token_state(t) AS state"};

static const db_statement_t SELECT_ENGINES = {
    .sql = "SELECT DISTINCT bus_address FROM replicas"
           " WHERE service = 'workflow-engine' AND bus_address <> '' AND " MEMBERSHIP_IS_LIVE
           " ORDER BY 1"};

static db_query_t *add_with_id(db_batch_t *batch, const db_statement_t *statement, const char *id)
{
    db_query_t *query = db_add(batch, statement);
    db_bind_id(query, id);
    return query;
}

db_query_t *key_store_read(db_batch_t *batch)
{
    db_add(batch, &TAKE_SLOTS_OF_REVOKED);
    return db_add(batch, &SELECT_KEYS);
}

db_query_t *key_store_enrol(db_batch_t *batch, const join_claims_t *token, const char *launcher_id,
                            const char *name, const char *key)
{
    if (token->offline) {
        add_with_id(batch, &ADOPT_OFFLINE_TOKEN, token->id);
    }
    db_query_t *state = add_with_id(batch, &LOCK_TOKEN, token->id);
    db_query_t *query = add_with_id(batch, &ENROL, token->id);
    db_bind_id(query, launcher_id);
    db_bind_text(query, name);
    db_bind_text(query, key);
    return state;
}

db_query_t *key_store_find_launcher(db_batch_t *batch, const char *id_or_name)
{
    db_query_t *query = add_with_id(batch, &FIND_LAUNCHER, id_or_name);
    db_bind_text(query, id_or_name);
    return query;
}

db_query_t *key_store_revoke_launcher(db_batch_t *batch, const char *id, bool keep_join_token)
{
    db_query_t *query = add_with_id(batch, &REVOKE_LAUNCHER, id);
    db_bind_bool(query, keep_join_token);
    return query;
}

db_query_t *key_store_add_token(db_batch_t *batch, const char *id, const JoinTokenRequest *request,
                                const char *launcher_id)
{
    db_query_t *query = add_with_id(batch, &ADD_TOKEN, id);
    db_bind_text(query, request->name);
    db_bind_id(query, launcher_id);
    db_bind_integer(query, request->max_uses);
    db_bind_integer(query, request->expires_in_s);
    return query;
}

db_query_t *key_store_revoke_token(db_batch_t *batch, const char *id, bool offline)
{
    if (offline && id_valid(id)) {
        add_with_id(batch, &ADOPT_OFFLINE_TOKEN, id);
    }
    return add_with_id(batch, &REVOKE_TOKEN, id);
}

db_query_t *key_store_read_engines(db_batch_t *batch)
{
    return db_add(batch, &SELECT_ENGINES);
}
