#include "services/workflow-engine/keyring.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/table.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/store/key_store.h"

#define INVITE_HINT "Get a join token with `slipway launcher invite`."
#define INVITE_AGAIN_HINT "`slipway launcher invite --for LAUNCHER` lets it in again."

enum {
    /* So long may a revocation take to reach the other engines. */
    REFRESH_PERIOD_MS = 1000,
    VERDICT_KEPT_MS = 3000,
    MAX_INQUIRIES = 256,
};

typedef struct {
    const char *text;
    bool revoked;
} enrolled_key_t;

/* A stranger's case goes to the database, since another engine may just have enrolled it. Its next
 * Hello gets the verdict. */
typedef struct {
    keyring_t *keyring;
    arena_t *arena;
    const char *launcher_id;
    const char *key;
    Problem *verdict;
    int64_t decided_ms; /* zero while its batch is out */
    bool gave_token;
    const db_query_t *token_state;
    const db_query_t *keys;
} inquiry_t;

struct keyring {
    engine_t *engine;
    arena_t *arena;
    zhashx_t *keys;      /* enrolled_key_t, by launcher id */
    zhashx_t *inquiries; /* inquiry_t, by launcher id, key and token */
    alarm_t *refresh;
    const db_query_t *refreshed;
};

/* A launcher that has no key runs on this machine, where the bus's folder is the guard. */
static bool admits(void *context, const char *launcher_id, const char *key)
{
    const keyring_t *keyring = context;
    const enrolled_key_t *enrolled = zhashx_lookup(keyring->keys, launcher_id);
    return enrolled ? !enrolled->revoked && text_equal(enrolled->text, key) : text_empty(key);
}

void keyring_update(keyring_t *keyring, const db_query_t *keys)
{
    zhashx_purge(keyring->keys);
    arena_reset(keyring->arena);
    for (size_t row = 0; row < db_row_count(keys); row++) {
        enrolled_key_t *key = ARENA_NEW(keyring->arena, enrolled_key_t);
        *key = (enrolled_key_t){db_text(keys, row, 1, keyring->arena), db_integer(keys, row, 2)};
        zhashx_insert(keyring->keys, db_text(keys, row, 0, keyring->arena), key);
    }
    bus_review_peers(keyring->engine->launchers);
}

static Problem *refusal(arena_t *arena, const char *code, const char *detail, const char *hint)
{
    return problem_with_hint(problem_new(arena, 403, code, "%s", detail), hint);
}

static Problem *refuse_token(const inquiry_t *inquiry)
{
    static const char *const REASONS[][2] = {
        {"", "the join token is not one of this deployment's"},
        {"revoked", "the join token was revoked"},
        {"expired", "the join token has expired"},
        {"used_up", "the join token has been used as often as it allows"},
    };
    arena_t *arena = inquiry->arena;
    const db_query_t *found = inquiry->token_state;
    const char *state = db_row_count(found) ? db_text(found, 0, 0, arena) : "";
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (text_equal(state, REASONS[i][0])) {
            return refusal(arena, "join_token_refused", REASONS[i][1], INVITE_HINT);
        }
    }
    return refusal(arena, "join_token_refused", "the join token is not for this launcher",
                   INVITE_AGAIN_HINT);
}

static Problem *judge(const inquiry_t *inquiry)
{
    arena_t *arena = inquiry->arena;
    const enrolled_key_t *enrolled = zhashx_lookup(inquiry->keyring->keys, inquiry->launcher_id);
    if (enrolled && enrolled->revoked) {
        return refusal(arena, "launcher_revoked", "the operator has revoked this launcher's key",
                       INVITE_AGAIN_HINT);
    }
    if (enrolled) {
        return refusal(arena, "launcher_key_mismatch", "this launcher's id has another key",
                       INVITE_AGAIN_HINT);
    }
    return inquiry->gave_token ? refuse_token(inquiry)
                               : refusal(arena, "launcher_not_enrolled",
                                         "this launcher's key is not enrolled", INVITE_HINT);
}

static void on_inquired(void *context, db_outcome_t outcome)
{
    inquiry_t *inquiry = context;
    inquiry->decided_ms = clock_monotonic_ms();
    if (outcome != DB_OK) {
        inquiry->decided_ms -= VERDICT_KEPT_MS;
        return;
    }
    keyring_update(inquiry->keyring, inquiry->keys);
    if (admits(inquiry->keyring, inquiry->launcher_id, inquiry->key)) {
        log_info("launcher %s is enrolled", inquiry->launcher_id);
    } else {
        inquiry->verdict = judge(inquiry);
        log_warning("refused launcher %s: %s", inquiry->launcher_id, inquiry->verdict->detail);
    }
}

static inquiry_t *inquire(keyring_t *keyring, const char *launcher_id, const char *key,
                          const Hello *hello)
{
    arena_t *arena = arena_new();
    inquiry_t *inquiry = ARENA_NEW(arena, inquiry_t);
    *inquiry = (inquiry_t){.keyring = keyring,
                           .arena = arena,
                           .launcher_id = arena_text(arena, launcher_id),
                           .key = arena_text(arena, key),
                           .gave_token = !text_empty(hello->join_token)};
    db_batch_t *batch = db_batch_new();
    join_claims_t claims;
    if (!text_empty(key) && join_token_verify(arena, keyring->engine->service->settings.bus_secret,
                                              hello->join_token, &claims)) {
        const char *name =
            roster_name_for(keyring->engine->roster, arena, launcher_id, hello->instance);
        inquiry->token_state = key_store_enrol(batch, &claims, launcher_id, name, key);
    }
    inquiry->keys = key_store_read(batch);
    db_submit(keyring->engine->db, &batch, on_inquired, inquiry);
    return inquiry;
}

/* A revoked launcher may still say that its agents are dead, which spares its tasks the lease. */
static void take_farewell(const keyring_t *keyring, const char *launcher_id, const char *key,
                          const Envelope *envelope)
{
    const enrolled_key_t *enrolled = zhashx_lookup(keyring->keys, launcher_id);
    for (size_t i = 0; enrolled && text_equal(enrolled->text, key) && i < envelope->n_renewals;
         i++) {
        if (envelope->renewals[i]->leaving) {
            roster_renew(keyring->engine->roster, launcher_id, envelope->renewals[i]);
        }
    }
}

/* Ids are compared as text here and as numbers in the database, so only one spelling will do. */
static bool is_canonical_id(arena_t *arena, const char *text)
{
    uint8_t bytes[ID_BYTES];
    return id_parse(text, bytes) && text_equal(id_format(arena, bytes), text);
}

static Problem *on_stranger(void *context, const char *launcher_id, const char *key,
                            const Envelope *envelope)
{
    keyring_t *keyring = context;
    take_farewell(keyring, launcher_id, key, envelope);
    inquiry_t *inquiry = NULL;
    arena_t *arena = arena_new();
    if (envelope->n_hellos && is_canonical_id(arena, launcher_id)) {
        const Hello *hello = envelope->hellos[0];
        const char *subject = arena_printf(arena, "%s %s %s", launcher_id, key, hello->join_token);
        inquiry = zhashx_lookup(keyring->inquiries, subject);
        if (!inquiry && zhashx_size(keyring->inquiries) < MAX_INQUIRIES) {
            zhashx_insert(keyring->inquiries, subject, inquire(keyring, launcher_id, key, hello));
        }
    }
    arena_destroy(&arena);
    return inquiry ? inquiry->verdict : NULL;
}

static void free_inquiry(void **inquiry)
{
    arena_t *arena = ((inquiry_t *)*inquiry)->arena;
    arena_destroy(&arena);
}

static void forget_old_verdicts(keyring_t *keyring)
{
    zlistx_t *subjects = zhashx_keys(keyring->inquiries);
    for (const char *subject = zlistx_first(subjects); subject; subject = zlistx_next(subjects)) {
        const inquiry_t *inquiry = zhashx_lookup(keyring->inquiries, subject);
        if (inquiry->decided_ms && clock_monotonic_ms() - inquiry->decided_ms >= VERDICT_KEPT_MS) {
            zhashx_delete(keyring->inquiries, subject);
        }
    }
    zlistx_destroy(&subjects);
}

static void on_refreshed(void *context, db_outcome_t outcome)
{
    keyring_t *keyring = context;
    if (outcome == DB_OK) {
        keyring_update(keyring, keyring->refreshed);
    }
    forget_old_verdicts(keyring);
    alarm_after(keyring->refresh, REFRESH_PERIOD_MS);
}

static void refresh(void *context)
{
    keyring_t *keyring = context;
    db_batch_t *batch = db_batch_new();
    keyring->refreshed = key_store_read(batch);
    db_submit(keyring->engine->db, &batch, on_refreshed, keyring);
}

keyring_t *keyring_new(engine_t *engine)
{
    keyring_t *keyring = memory_new(sizeof *keyring);
    keyring->engine = engine;
    keyring->arena = arena_new();
    keyring->keys = table_new();
    keyring->inquiries = table_new();
    zhashx_set_destructor(keyring->inquiries, free_inquiry);
    keyring->refresh = alarm_new(engine->service->loop, refresh, keyring);
    if (!text_empty(engine->service->settings.bus_listen)) {
        bus_guard(engine->launchers, (bus_guard_t){admits, on_stranger, keyring});
        alarm_soon(keyring->refresh);
    }
    return keyring;
}

void keyring_destroy(keyring_t **keyring)
{
    keyring_t *self = *keyring;
    if (!self) {
        return;
    }
    alarm_destroy(&self->refresh);
    zhashx_destroy(&self->inquiries);
    zhashx_destroy(&self->keys);
    arena_destroy(&self->arena);
    free(self);
    *keyring = NULL;
}
