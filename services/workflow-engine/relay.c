#include "services/workflow-engine/relay.h"

#include "common/base/log.h"

#include <sodium.h>
#include <string.h>

enum {
    SEAL_BYTES = KEY_TEXT_SIZE - 1
};

/* The asker's name, behind a code that only those with the bus secret can make. */
static const char *seal(arena_t *arena, const engine_t *engine, const char *launcher_id,
                        const char *query_id, const char *asker)
{
    const char *purpose = arena_printf(arena, "slipway answer %s %zu %s %s", launcher_id,
                                       strlen(query_id), query_id, asker);
    bus_key_t code = key_derive(engine->service->settings.bus_secret, purpose);
    return arena_printf(arena, "%s%s", key_format(arena, &code), asker);
}

bool relay_send_query(engine_t *engine, const char *launcher_id, const Query *query)
{
    arena_t *arena = arena_new();
    Query sealed = *query;
    sealed.asker = seal(arena, engine, launcher_id, query->id, query->asker);
    bool sent = bus_send(engine->launchers, launcher_id, &sealed);
    arena_destroy(&arena);
    return sent;
}

static void pass_answer(engine_t *engine, const char *launcher_id, const Answer *answer)
{
    arena_t *arena = arena_new();
    const char *asker = strlen(answer->asker) > SEAL_BYTES ? answer->asker + SEAL_BYTES : NULL;
    if (asker && sodium_memcmp(seal(arena, engine, launcher_id, answer->query_id, asker),
                               answer->asker, SEAL_BYTES) == 0) {
        bus_send(engine->commands, asker, answer);
    } else {
        log_warning("ignored an answer from launcher %s, which was not asked", launcher_id);
    }
    arena_destroy(&arena);
}

static void pass_request(engine_t *engine, const char *launcher_id, const RelayedRequest *request)
{
    RelayedRequest passed = *request;
    passed.launcher_id = launcher_id;
    const char *gateway = bus_route_at_random(engine->commands, "gateway");
    if (!gateway || !bus_send_now(engine->commands, gateway, &passed)) {
        RelayedResponse response = RELAYED_RESPONSE__INIT;
        response.id = request->id;
        response.unserved = true;
        bus_send(engine->launchers, launcher_id, &response);
    }
}

void relay_from_launcher(engine_t *engine, const char *launcher_id, const Envelope *envelope)
{
    for (size_t i = 0; i < envelope->n_answers; i++) {
        pass_answer(engine, launcher_id, envelope->answers[i]);
    }
    for (size_t i = 0; i < envelope->n_relayed_requests; i++) {
        pass_request(engine, launcher_id, envelope->relayed_requests[i]);
    }
}

void relay_from_gateway(engine_t *engine, const Envelope *envelope)
{
    for (size_t i = 0; i < envelope->n_relayed_responses; i++) {
        const RelayedResponse *response = envelope->relayed_responses[i];
        bus_send(engine->launchers, response->launcher_id, response);
    }
}
