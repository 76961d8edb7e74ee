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
    FIRST_SILENCE_MS = 2000,
    UNAVAILABLE_PAUSE_MS = 500,
    /* Longer than a gateway waits for an engine by default. */
    PATIENCE_MS = 30000,
    STATUS_UNAVAILABLE = 503,
};

/* It lives in its request's arena. Every copy has the same id, from which a gateway derives those
 * of its Commands, so a change takes effect once however often it is sent. */
typedef struct trip {
    LIST_ENTRY(trip) siblings;
    http_request_t *request;
    RelayedRequest *packed;
    const char *engine;  /* whose response it awaits, or NULL */
    int copies_in_doubt; /* sent, and not known to be unserved */
    int64_t silence_ms;
    int64_t resend_ms;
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

static void send_again_in(trip_t *trip, int64_t delay_ms)
{
    trip->engine = NULL;
    trip->resend_ms = clock_monotonic_ms() + delay_ms;
}

static void send_trip(agent_relay_t *relay, trip_t *trip)
{
    if (trip->engine) {
        trip->silence_ms *= 2; /* it may only be slow */
    }
    const char *engine = bus_route_at_random(relay->bus, NULL);
    if (!engine || !bus_send(relay->bus, engine, trip->packed)) {
        send_again_in(trip, 0);
        return;
    }
    trip->engine = arena_text(trip->request->arena, engine);
    trip->copies_in_doubt++;
    trip->resend_ms = clock_monotonic_ms() + trip->silence_ms;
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
        trip->copies_in_doubt > 0 && !text_equal(trip->request->method, "GET")
            ? problem_new(arena, STATUS_UNAVAILABLE, "outcome_unknown",
                          "no gateway could finish the request in time, so the outcome is unknown")
            : problem_new(arena, STATUS_UNAVAILABLE, "unavailable",
                          "no gateway could serve the request in time; nothing was changed");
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
        } else if (now_ms >= trip->resend_ms) {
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
                     .silence_ms = FIRST_SILENCE_MS,
                     .deadline_ms = clock_monotonic_ms() + PATIENCE_MS};
    trip->packed->id = id_new(request->arena);
    zhashx_insert(relay->by_id, trip->packed->id, trip);
    LIST_INSERT_HEAD(&relay->trips, trip, siblings);
    send_trip(relay, trip);
    if (!alarm_is_set(relay->review)) {
        alarm_after(relay->review, REVIEW_MS);
    }
}

void agent_relay_take_response(agent_relay_t *relay, const RelayedResponse *response)
{
    trip_t *trip = relay ? zhashx_lookup(relay->by_id, response->id) : NULL;
    if (!trip) {
        return; /* another copy has been answered */
    }
    if (response->unserved) {
        trip->copies_in_doubt--;
        send_again_in(trip, 0);
    } else if (response->status == STATUS_UNAVAILABLE) {
        /* That gateway has stopped, or lacks an engine or the database. */
        send_again_in(trip, UNAVAILABLE_PAUSE_MS);
    } else {
        http_answer_relayed(retire(relay, trip), response);
    }
}

void agent_relay_lose_engine(agent_relay_t *relay, const char *engine)
{
    for (trip_t *trip = relay ? LIST_FIRST(&relay->trips) : NULL; trip;
         trip = LIST_NEXT(trip, siblings)) {
        if (text_equal(trip->engine, engine)) {
            send_again_in(trip, 0);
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
