#include "services/launcher/agent_relay.h"

#include "common/api/agent_token.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/http/relayed.h"
#include "common/service/alarm.h"
#include "common/service/table.h"

#include <sys/queue.h>

enum {
    REVIEW_MS = 100,
    READ_SILENCE_MS = 3000,
    /* Longer than a gateway waits for an engine by default. */
    PATIENCE_MS = 30000,
};

/* It lives in its request's arena. */
typedef struct trip {
    LIST_ENTRY(trip) siblings;
    http_request_t *request;
    RelayedRequest *packed;
    const char *engine; /* NULL while it is known that nobody serves it */
    int64_t sent_ms;
    int64_t deadline_ms;
} trip_t;

struct agent_relay {
    bus_t *bus;
    http_t *http;
    const char *url;
    zhashx_t *by_id;
    LIST_HEAD(, trip) trips;
    alarm_t *review;
};

static bool only_reads(const trip_t *trip)
{
    return text_equal(trip->request->method, "GET");
}

/* Each attempt has its own id, which leads it to another engine and gateway. */
static void send_trip(agent_relay_t *relay, trip_t *trip)
{
    arena_t *arena = trip->request->arena;
    zhashx_delete(relay->by_id, trip->packed->id);
    trip->packed->id = id_new(arena);
    zhashx_insert(relay->by_id, trip->packed->id, trip);
    const char *engine = bus_route(relay->bus, trip->packed->id);
    bool sent = engine && bus_send(relay->bus, engine, trip->packed);
    trip->engine = sent ? arena_text(arena, engine) : NULL;
    trip->sent_ms = clock_monotonic_ms();
}

static http_request_t *retire(agent_relay_t *relay, trip_t *trip)
{
    zhashx_delete(relay->by_id, trip->packed->id);
    LIST_REMOVE(trip, siblings);
    return trip->request;
}

static void give_up(agent_relay_t *relay, trip_t *trip)
{
    arena_t *arena = trip->request->arena;
    Problem *problem =
        trip->engine && !only_reads(trip)
            ? problem_new(arena, 503, "outcome_unknown",
                          "the launcher got no response from a gateway, so the outcome is unknown")
            : problem_new(arena, 503, "unavailable",
                          "the launcher could not reach a gateway; nothing was changed");
    http_answer_problem(retire(relay, trip), problem);
}

static void review(void *context)
{
    agent_relay_t *relay = context;
    int64_t now_ms = clock_monotonic_ms();
    for (trip_t *trip = LIST_FIRST(&relay->trips), *next = NULL; trip; trip = next) {
        next = LIST_NEXT(trip, siblings);
        if (now_ms >= trip->deadline_ms) {
            give_up(relay, trip);
        } else if (!trip->engine ||
                   (only_reads(trip) && now_ms - trip->sent_ms > READ_SILENCE_MS)) {
            send_trip(relay, trip);
        }
    }
    if (!LIST_EMPTY(&relay->trips)) {
        alarm_after(relay->review, REVIEW_MS);
    }
}

static void serve(void *context, http_request_t *request)
{
    agent_relay_t *relay = context;
    const Problem *problem =
        agent_token_require(request->arena, http_header(request, "Authorization"));
    if (problem) {
        http_answer_problem(request, problem);
        return;
    }
    trip_t *trip = ARENA_NEW(request->arena, trip_t);
    *trip = (trip_t){.request = request,
                     .packed = http_pack_request(request),
                     .deadline_ms = clock_monotonic_ms() + PATIENCE_MS};
    LIST_INSERT_HEAD(&relay->trips, trip, siblings);
    send_trip(relay, trip);
    if (!alarm_is_set(relay->review)) {
        alarm_after(relay->review, REVIEW_MS);
    }
}

void agent_relay_take_response(agent_relay_t *relay, const RelayedResponse *response)
{
    trip_t *trip = relay ? zhashx_lookup(relay->by_id, response->id) : NULL;
    if (trip && response->unserved) {
        trip->engine = NULL;
    } else if (trip) {
        http_answer_relayed(retire(relay, trip), response);
    }
}

/* A change may have been served, so only its agent can decide to ask again. */
void agent_relay_lose_engine(agent_relay_t *relay, const char *engine)
{
    for (trip_t *trip = relay ? LIST_FIRST(&relay->trips) : NULL, *next = NULL; trip; trip = next) {
        next = LIST_NEXT(trip, siblings);
        if (text_equal(trip->engine, engine) && only_reads(trip)) {
            trip->engine = NULL;
        } else if (text_equal(trip->engine, engine)) {
            give_up(relay, trip);
        }
    }
}

agent_relay_t *agent_relay_new(const service_t *service, bus_t *bus)
{
    agent_relay_t *relay = memory_new(sizeof *relay);
    relay->bus = bus;
    relay->by_id = table_new();
    relay->review = alarm_new(service->loop, review, relay);
    relay->http = http_new(service->loop, "127.0.0.1:0", serve, relay);
    relay->url = arena_printf(service->arena, "http://127.0.0.1:%d", http_port(relay->http));
    return relay;
}

void agent_relay_destroy(agent_relay_t **relay)
{
    agent_relay_t *self = *relay;
    if (!self) {
        return;
    }
    http_destroy(&self->http);
    alarm_destroy(&self->review);
    zhashx_destroy(&self->by_id);
    free(self);
    *relay = NULL;
}

const char *agent_relay_url(const agent_relay_t *relay)
{
    return relay->url;
}
