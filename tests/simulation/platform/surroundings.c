/* What the services use and the simulation leaves out, or reduces to its answers. */
#include "common/base/proto.h"
#include "common/bus/port.h"
#include "common/db/membership.h"
#include "common/http/monitor.h"
#include "services/error-projector/incidents.h"
#include "services/error-projector/pruner.h"
#include "services/error-projector/webhooks/courier.h"
#include "services/launcher/enrolment.h"
#include "services/launcher/pulse.h"
#include "services/workflow-engine/batch/batcher.h"
#include "services/workflow-engine/configuration/configurator.h"
#include "services/workflow-engine/github/client.h"
#include "services/workflow-engine/keyring.h"
#include "services/workflow-engine/launcher_vitals.h"
#include "services/workflow-engine/pull_requests.h"
#include "services/workflow-engine/remedies/retrier.h"
#include "tests/simulation/platform/events.h"

typedef struct {
    engine_t *engine;
    PullRequestLookup *lookup;
} question_t;

static void answer_question(void *context)
{
    const question_t *question = context;
    PullRequest *found = PROTO_NEW(simulation.arena, pull_request);
    found->task_repository_id = question->lookup->keys[0]->task_repository_id;
    found->pr_number = 1;
    found->state = chance(40) ? PULL_REQUEST__STATE__MERGED : PULL_REQUEST__STATE__OPEN;
    PROTO_PUSH(simulation.arena, question->lookup, pull_requests, found);
    batcher_add_pull_requests(question->engine->batcher, question->lookup);
}

void pull_requests_look_up(engine_t *engine, const PullRequestLookup *question)
{
    question_t *pending = ARENA_NEW(simulation.arena, question_t);
    *pending = (question_t){engine, proto_copy(simulation.arena, question)};
    event_after(simulation.node, between(1, MS(mishap(15) ? 5000 : 100)), answer_question, pending);
}

github_t *github_new(UNUSED const service_t *service)
{
    return NULL;
}

void github_destroy(UNUSED github_t **github)
{
}

/* The schema and the catalog are there from the start. */
configurator_t *configurator_new(UNUSED const service_t *service, configurator_handlers_t handlers)
{
    event_after(simulation.node, between(1, MS(20)), handlers.on_ready, handlers.context);
    return NULL;
}

void configurator_destroy(UNUSED configurator_t **configurator)
{
}

/* The model network finds peers by itself. */
membership_t *membership_new(UNUSED const service_t *service, UNUSED const char *bus_address)
{
    return NULL;
}

void membership_destroy(UNUSED membership_t **membership)
{
}

void membership_follow(UNUSED membership_t *membership, UNUSED const char *service_name,
                       UNUSED membership_follow_fn *on_addresses, UNUSED void *context)
{
}

/* It has no addresses and no keys. */
void port_check_settings(UNUSED const service_t *service)
{
}

bus_remote_t enrolment_prepare(UNUSED const service_t *service, UNUSED const char *folder)
{
    return (bus_remote_t){0};
}

keyring_t *keyring_new(UNUSED engine_t *engine)
{
    return NULL;
}

void keyring_update(UNUSED keyring_t *keyring, UNUSED const db_query_t *keys)
{
}

/* Nobody watches the services' health. */
monitor_t *monitor_new(UNUSED const service_t *service, UNUSED monitor_handlers_t handlers)
{
    return NULL;
}

void monitor_destroy(UNUSED monitor_t **monitor)
{
}

launcher_vitals_t *launcher_vitals_new(UNUSED engine_t *engine)
{
    return NULL;
}

pulse_t *pulse_new(UNUSED const host_t *host, UNUSED const roster_t *roster)
{
    return NULL;
}

void pulse_leave(UNUSED pulse_t *pulse)
{
}

/* Incidents and webhooks follow from the summaries, and no guarantee rests on them. */
void incidents_lock(UNUSED db_batch_t *batch)
{
}

void incidents_regroup(UNUSED db_batch_t *batch, UNUSED const char *const *task_ids,
                       UNUSED size_t count)
{
}

courier_t *courier_new(UNUSED const service_t *service, UNUSED db_t *db)
{
    return NULL;
}

void courier_wake(UNUSED courier_t *courier)
{
}

void pruner_start(UNUSED pruner_t *pruner)
{
}

retrier_t *retrier_new(UNUSED engine_t *engine, UNUSED db_t *db)
{
    return NULL;
}
