/* The rows of launchers' keys and of join tokens. */
#pragma once

#include "common/bus/join_token.h"
#include "common/db/db.h"
#include "proto/cluster.pb-c.h"

/* Gives every key as its launcher's id, its text and whether it is revoked. It also takes away the
 * slots of revoked launchers, so that they are given nothing while their leases run out. */
db_query_t *key_store_read(db_batch_t *batch);

/* Stores the key if the token allows it. Gives the token's `state` as it was before, or no row. */
db_query_t *key_store_enrol(db_batch_t *batch, const join_claims_t *token, const char *launcher_id,
                            const char *name, const char *key);

/* Gives the ids of the launchers with that id or name, two at most, and whether each has a key. */
db_query_t *key_store_find_launcher(db_batch_t *batch, const char *id_or_name);
/* Gives a LauncherRevoked. */
db_query_t *key_store_revoke_launcher(db_batch_t *batch, const char *id, bool keep_join_token);

/* Each gives a JoinToken, or for one that is not there no row. */
db_query_t *key_store_add_token(db_batch_t *batch, const char *id, const JoinTokenRequest *request,
                                const char *launcher_id);
db_query_t *key_store_revoke_token(db_batch_t *batch, const char *id, bool offline);
/* Gives the addresses of the live engines. */
db_query_t *key_store_read_engines(db_batch_t *batch);
