#include "services/workflow-engine/engine.h"

#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/http/monitor.h"
#include "common/service/queue_meter.h"
#include "services/workflow-engine/batch/batcher.h"
#include "services/workflow-engine/configuration/configurator.h"
#include "services/workflow-engine/credentials.h"
#include "services/workflow-engine/github/client.h"
#include "services/workflow-engine/github_probe.h"
#include "services/workflow-engine/housekeeper.h"
#include "services/workflow-engine/key_commands.h"
#include "services/workflow-engine/keyring.h"
#include "services/workflow-engine/launcher_vitals.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/pull_requests.h"
#include "services/workflow-engine/relay.h"
#include "services/workflow-engine/remedies/desk.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/rules/decide.h"
#include "services/workflow-engine/sweeper.h"

#include <stdlib.h>

void engine_refuse(const engine_t *engine, const char *peer, const Command *command,
                   Problem *problem)
{
    Reply reply = REPLY__INIT;
    reply.command_id = command->id;
    reply.problem = problem;
    bus_send(engine->commands, peer, &reply);
}

Problem *engine_problem_of(arena_t *arena, const db_t *db, db_outcome_t outcome)
{
    if (outcome == DB_UNAVAILABLE && db_is_full(db)) {
        return problem_database_full(arena);
    }
    return outcome == DB_REFUSED ? problem_database_refused(arena) : NULL;
}

void engine_announce(engine_t *engine, Changed *changed)
{
    changed->sequence = ++engine->changes_announced;
    bus_broadcast(engine->commands, "gateway", changed);
}

void engine_announce_deliveries(const engine_t *engine, size_t count)
{
    queue_count_entered(QUEUE_WEBHOOKS, count);
    bus_broadcast(engine->commands, "error-projector", &(DeliveriesQueued)DELIVERIES_QUEUED__INIT);
}

/* A query that names no launcher is for any that is live. The order is always the same, so that
 * look-ups of one remote meet and are shared. */
static bool send_query(engine_t *engine, const Query *query)
{
    if (!text_empty(query->launcher_id)) {
        return relay_send_query(engine, query->launcher_id, query);
    }
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    for (size_t i = 0; i < count; i++) {
        if (relay_send_query(engine, launchers[i]->id, query)) {
            return true;
        }
    }
    return false;
}

void engine_relay_query(engine_t *engine, const char *peer, const Query *query)
{
    Query relayed = *query;
    relayed.asker = peer;
    arena_t *arena = arena_new();
    if (send_query(engine, credentials_add_to_query(arena, &engine->service->settings, &relayed))) {
        arena_destroy(&arena);
        return;
    }
    Answer answer = ANSWER__INIT;
    answer.query_id = query->id;
    bool for_any = text_empty(query->launcher_id);
    answer.problem = problem_with_hint(
        problem_new(arena, 503, "launcher_unavailable", "could not reach %s",
                    for_any ? "any launcher" : "the launcher that has the task's checkouts"),
        for_any ? "Start one, then try again." : "Start that launcher, then try again.");
    bus_send(engine->commands, peer, &answer);
    arena_destroy(&arena);
}

static void on_gateway_envelope(void *context, const char *peer, const Envelope *envelope)
{
    engine_t *engine = context;
    for (size_t i = 0; i < envelope->n_commands; i++) {
        const Command *command = envelope->commands[i];
        if (!command->actor || !id_valid(command->id)) {
            log_warning("ignored a malformed command from %s", peer);
        } else if (command_task_id(command)) {
            batcher_add_command(engine->batcher, peer, command);
        } else if (!desk_take_command(engine->desk, peer, command) &&
                   !key_commands_take(engine, peer, command)) {
            configurator_submit(engine->configurator, peer, command);
        }
    }
    relay_from_gateway(engine, envelope);
    for (size_t i = 0; i < envelope->n_queries; i++) {
        if (!pull_requests_take_query(engine, peer, envelope->queries[i]) &&
            !github_probe_take_query(engine, peer, envelope->queries[i])) {
            engine_relay_query(engine, peer, envelope->queries[i]);
        }
    }
}

static void on_launcher_envelope(void *context, const char *peer, const Envelope *envelope)
{
    engine_t *engine = context;
    for (size_t i = 0; i < envelope->n_renewals; i++) {
        roster_renew(engine->roster, peer, envelope->renewals[i]);
    }
    for (size_t i = 0; i < envelope->n_reports; i++) {
        if (envelope->reports[i]->stamp) {
            batcher_add_report(engine->batcher, peer, envelope->reports[i]);
        }
    }
    for (size_t i = 0; i < envelope->n_launcher_vitals; i++) {
        launcher_vitals_take(engine->launcher_vitals, peer, envelope->launcher_vitals[i]);
    }
    relay_from_launcher(engine, peer, envelope);
}

/* The doors open only now, so that nobody sends work to an engine that has no schema. */
static void on_database_ready(void *context)
{
    engine_t *engine = context;
    engine->commands =
        bus_listen(engine->service, BUS_DOOR_COMMANDS,
                   (bus_handlers_t){.on_envelope = on_gateway_envelope, .context = engine});
    engine->launchers =
        bus_listen(engine->service, BUS_DOOR_LAUNCHERS,
                   (bus_handlers_t){.on_envelope = on_launcher_envelope, .context = engine});
    engine->keyring = keyring_new(engine);
    engine->port = port_open(engine->service, engine->commands, engine->launchers);
    engine->membership = membership_new(engine->service, port_address(engine->port));
    membership_follow(engine->membership, engine->service->name, bus_set_addresses,
                      engine->launchers);
    engine->launcher_vitals = launcher_vitals_new(engine);
    roster_restart_watch(engine->roster);
    engine->sweeper = sweeper_new(engine);
    engine->housekeeper = housekeeper_new(engine);
    engine->desk = desk_new(engine);
    log_info("ready");
}

static void on_catalog_changed(void *context)
{
    engine_t *engine = context;
    batcher_forget_catalog(engine->batcher);
    if (engine->sweeper) {
        engine_announce(engine, &(Changed)CHANGED__INIT);
        sweeper_hurry(engine->sweeper);
    }
}

static void on_configurator_reply(void *context, const char *peer, const Reply *reply)
{
    const engine_t *engine = context;
    bus_send(engine->commands, peer, reply);
}

static const char *awaited(void *context)
{
    const engine_t *engine = context;
    return engine->membership ? membership_awaited(engine->membership) : "the database";
}

engine_t *engine_new(const service_t *service)
{
    engine_t *engine = memory_new(sizeof *engine);
    engine->service = service;
    engine->engine_count = 1;
    engine->monitor =
        monitor_new(service, (monitor_handlers_t){.awaited = awaited, .context = engine});
    engine->github = github_new(service);
    engine->db = db_new(service->loop, service->settings.database_url);
    engine->roster = roster_new(engine);
    engine->line = waiting_line_new();
    engine->batcher = batcher_new(engine);
    engine->configurator = configurator_new(service, (configurator_handlers_t){
                                                         .on_ready = on_database_ready,
                                                         .on_changed = on_catalog_changed,
                                                         .on_reply = on_configurator_reply,
                                                         .context = engine,
                                                     });
    return engine;
}

void engine_destroy(engine_t **engine)
{
    engine_t *self = *engine;
    if (!self) {
        return;
    }
    monitor_destroy(&self->monitor);
    launcher_vitals_destroy(&self->launcher_vitals);
    db_destroy(&self->db);
    configurator_destroy(&self->configurator);
    sweeper_destroy(&self->sweeper);
    housekeeper_destroy(&self->housekeeper);
    desk_destroy(&self->desk);
    /* In this order, what still waits for GitHub ends without a word to anyone. */
    bus_destroy(&self->commands);
    github_destroy(&self->github);
    batcher_destroy(&self->batcher);
    waiting_line_destroy(&self->line);
    roster_destroy(&self->roster);
    bus_destroy(&self->launchers);
    port_close(&self->port);
    keyring_destroy(&self->keyring);
    membership_destroy(&self->membership);
    free(self);
    *engine = NULL;
}
