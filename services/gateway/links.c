#include "services/gateway/links.h"

#include "common/base/text.h"
#include "common/db/membership.h"
#include "common/http/relayed.h"
#include "common/service/table.h"
#include "services/gateway/calls/authenticator.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/events/events.h"

struct links {
    gateway_t *gateway;
    bus_t *engines;
    bus_t *projectors;
    zhashx_t *sequences; /* for each engine, the number of its latest hint */
};

static void on_hints_lost(const gateway_t *gateway)
{
    authenticator_forget(gateway->authenticator);
    events_on_hints_lost(gateway->events);
}

static bool has_gap(links_t *links, const char *engine, const Envelope *envelope)
{
    int64_t *latest = zhashx_lookup(links->sequences, engine);
    if (!latest) {
        latest = memory_new(sizeof *latest);
        *latest = envelope->changes[0]->sequence - 1;
        zhashx_insert(links->sequences, engine, latest);
        zhashx_freefn(links->sequences, engine, free);
    }
    bool gap = false;
    for (size_t i = 0; i < envelope->n_changes; i++) {
        gap |= envelope->changes[i]->sequence != *latest + 1;
        *latest = envelope->changes[i]->sequence;
    }
    return gap;
}

static void respond_to_agent(void *engines, const char *engine, const RelayedResponse *response)
{
    bus_send(engines, engine, response);
}

/* Hints come before replies, so that whoever is told of a revocation finds it in force. */
static void on_engine_envelope(void *context, const char *engine, const Envelope *envelope)
{
    links_t *links = context;
    const gateway_t *gateway = links->gateway;
    if (envelope->n_changes && has_gap(links, engine, envelope)) {
        on_hints_lost(gateway);
    }
    for (size_t i = 0; i < envelope->n_changes; i++) {
        const Changed *hint = envelope->changes[i];
        if (text_empty(hint->task_id)) {
            authenticator_forget(gateway->authenticator);
            events_on_catalog_changed(gateway->events);
        } else {
            events_on_task_changed(gateway->events, hint->workspace_id, hint->task_id,
                                   hint->revised);
        }
    }
    dispatcher_on_envelope(gateway->dispatcher, envelope);
    for (size_t i = 0; i < envelope->n_relayed_requests; i++) {
        http_serve_relayed(gateway->http, envelope->relayed_requests[i], engine, respond_to_agent,
                           links->engines);
    }
}

/* An engine may have committed just before it left, or before it knew of this gateway. */
static void on_engine(void *context, const char *engine, bool present)
{
    links_t *links = context;
    zhashx_delete(links->sequences, engine);
    on_hints_lost(links->gateway);
    dispatcher_on_engine(links->gateway->dispatcher, engine, present);
}

static void on_projector_envelope(void *context, UNUSED const char *projector,
                                  const Envelope *envelope)
{
    const links_t *links = context;
    for (size_t i = 0; i < envelope->n_projections; i++) {
        const ErrorsProjected *hint = envelope->projections[i];
        events_on_task_changed(links->gateway->events, hint->workspace_id, hint->task_id, true);
    }
}

links_t *links_new(gateway_t *gateway)
{
    const service_t *service = gateway->service;
    /* Projectors dial the same door, and may have the same instance name. */
    const char *name = arena_printf(service->arena, "gateway-%s", service->settings.instance);
    links_t *links = memory_new(sizeof *links);
    links->gateway = gateway;
    links->sequences = table_new();
    links->engines = bus_dial(service, BUS_DOOR_COMMANDS, name,
                              (bus_handlers_t){on_engine_envelope, on_engine, links});
    links->projectors = bus_dial(service, BUS_DOOR_PROJECTIONS, name,
                                 (bus_handlers_t){on_projector_envelope, NULL, links});
    membership_follow(gateway->membership, "workflow-engine", bus_set_addresses, links->engines);
    membership_follow(gateway->membership, "error-projector", bus_set_addresses, links->projectors);
    return links;
}

void links_destroy(links_t **links)
{
    if (*links) {
        bus_destroy(&(*links)->projectors);
        bus_destroy(&(*links)->engines);
        zhashx_destroy(&(*links)->sequences);
        free(*links);
        *links = NULL;
    }
}

bus_t *links_engines(const links_t *links)
{
    return links->engines;
}
