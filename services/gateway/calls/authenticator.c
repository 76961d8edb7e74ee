#include "services/gateway/calls/authenticator.h"

#include "common/api/agent_token.h"
#include "common/api/token_secret.h"
#include "common/base/clock.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/table.h"
#include "services/gateway/calls/agents.h"

#include <sodium.h>
#include <string.h>
#include <strings.h>

enum {
    CACHE_MS = 1000
};

static const db_statement_t FIND_TOKEN = {
    .sql = "SELECT id, workspace_id, name, role FROM tokens WHERE secret_hash = $1",
};

struct authenticator {
    pool_t *pool;
    token_hash_t operator_hash;
    Token operator_token;
    zhashx_t *tokens; /* by hash, in hexadecimal; they live in `cache_arena` */
    arena_t *cache_arena;
    int64_t emptied_ms;
    int64_t generation; /* counts the times that the cache was emptied */
};

typedef struct {
    authenticator_t *authenticator;
    arena_t *arena;
    char key[2 * TOKEN_HASH_BYTES + 1];
    int64_t generation;
    db_query_t *found;
    authenticated_fn *done;
    void *context;
} lookup_t;

authenticator_t *authenticator_new(pool_t *pool, const char *operator_secret)
{
    authenticator_t *authenticator = memory_new(sizeof *authenticator);
    authenticator->pool = pool;
    authenticator->operator_hash = token_secret_hash(operator_secret);
    token__init(&authenticator->operator_token);
    authenticator->operator_token.name = "operator";
    authenticator->operator_token.role = TOKEN__ROLE__OPERATOR;
    authenticator->tokens = table_new();
    authenticator->cache_arena = arena_new();
    return authenticator;
}

void authenticator_destroy(authenticator_t **authenticator)
{
    if (*authenticator) {
        zhashx_destroy(&(*authenticator)->tokens);
        arena_destroy(&(*authenticator)->cache_arena);
        free(*authenticator);
        *authenticator = NULL;
    }
}

void authenticator_forget(authenticator_t *authenticator)
{
    zhashx_purge(authenticator->tokens);
    arena_reset(authenticator->cache_arena);
    authenticator->emptied_ms = clock_monotonic_ms();
    authenticator->generation++;
}

static void on_looked_up(void *context, db_outcome_t outcome)
{
    lookup_t *lookup = context;
    authenticator_t *authenticator = lookup->authenticator;
    if (outcome != DB_OK) {
        lookup->done(lookup->context, pool_problem(lookup->arena, outcome), NULL);
        return;
    }
    if (db_row_count(lookup->found) == 0) {
        lookup->done(lookup->context,
                     problem_new(lookup->arena, 401, "invalid_token",
                                 "the token is not one of this instance's, or was revoked"),
                     NULL);
        return;
    }
    Token *token = db_row(lookup->found, 0, lookup->arena, &token__descriptor);
    /* A row that was read before the cache was last emptied may be out of date already. */
    if (lookup->generation == authenticator->generation) {
        zhashx_update(authenticator->tokens, lookup->key,
                      proto_copy(authenticator->cache_arena, token));
    }
    lookup->done(lookup->context, NULL, token);
}

static void check_secret(authenticator_t *authenticator, arena_t *arena, const char *secret,
                         authenticated_fn *done, void *context)
{
    token_hash_t hash = token_secret_hash(secret);
    if (sodium_memcmp(hash.bytes, authenticator->operator_hash.bytes, sizeof hash.bytes) == 0) {
        done(context, NULL, &authenticator->operator_token);
        return;
    }
    if (text_starts_with(secret, AGENT_TOKEN_PREFIX)) {
        agent_authenticate(authenticator->pool, arena, secret, done, context);
        return;
    }
    if (clock_monotonic_ms() - authenticator->emptied_ms >= CACHE_MS) {
        authenticator_forget(authenticator);
    }
    lookup_t *lookup = ARENA_NEW(arena, lookup_t);
    *lookup = (lookup_t){.authenticator = authenticator,
                         .arena = arena,
                         .generation = authenticator->generation,
                         .done = done,
                         .context = context};
    sodium_bin2hex(lookup->key, sizeof lookup->key, hash.bytes, sizeof hash.bytes);
    const Token *cached = zhashx_lookup(authenticator->tokens, lookup->key);
    if (cached) {
        done(context, NULL, proto_copy(arena, cached));
        return;
    }
    db_batch_t *batch = db_batch_new();
    lookup->found = db_add(batch, &FIND_TOKEN);
    db_bind_bytes(lookup->found, hash.bytes, sizeof hash.bytes);
    db_submit(pool_pick(authenticator->pool), &batch, on_looked_up, lookup);
}

const char *authenticator_secret(const http_request_t *request)
{
    static const char BEARER[] = "Bearer ";
    const char *header = http_header(request, "Authorization");
    bool has_token = strncasecmp(header, BEARER, strlen(BEARER)) == 0;
    return has_token ? text_trim(request->arena, header + strlen(BEARER)) : NULL;
}

void authenticator_check(authenticator_t *authenticator, const http_request_t *request,
                         authenticated_fn *done, void *context)
{
    arena_t *arena = request->arena;
    const char *secret = authenticator_secret(request);
    if (!secret) {
        Problem *problem = problem_new(arena, 401, "missing_token", "the request has no token");
        done(context, problem_with_hint(problem, "Send \"Authorization: Bearer TOKEN\"."), NULL);
        return;
    }
    check_secret(authenticator, arena, secret, done, context);
}
