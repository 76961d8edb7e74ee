/* The workflow engine's parts, and the doors through which messages reach them.
 *
 *   rules/          decides, purely          batch/          gathers inputs and commits decisions
 *   store/          the SQL                  configuration/  changes the catalog
 *   roster          launchers and leases     sweeper         finds what lost messages left
 *   line/           tasks that wait for a launcher, and whose turn it is
 *   github/         GitHub's API             pull_requests   asks it, for the gate and for queries
 *   remedies/       retries incidents, and queues webhooks' tests and re-sends
 */
#pragma once

#include "common/bus/port.h"
#include "common/db/membership.h"

typedef struct engine {
    const service_t *service;
    db_t *db;
    bus_t *commands;
    bus_t *launchers;
    port_t *port;
    membership_t *membership;
    struct keyring *keyring;
    struct configurator *configurator;
    struct github *github;
    struct roster *roster;
    struct waiting_line *line;
    struct batcher *batcher;
    struct sweeper *sweeper;
    struct housekeeper *housekeeper;
    struct launcher_vitals *launcher_vitals;
    struct monitor *monitor;
    struct desk *desk;
    int64_t changes_announced;
    int64_t engine_count; /* the live ones, as of the last sweep */
} engine_t;

engine_t *engine_new(const service_t *service);
void engine_destroy(engine_t **engine);

void engine_refuse(const engine_t *engine, const char *peer, const Command *command,
                   Problem *problem);
/* What to tell a caller whose batch has just failed. NULL after a conflict or a lost connection:
 * then the engine stays silent, and the gateway sends the command again. */
Problem *engine_problem_of(arena_t *arena, const db_t *db, db_outcome_t outcome);
/* Numbers the hint, and sends it to every gateway. */
void engine_announce(engine_t *engine, Changed *changed);
/* Tells the projectors that webhook deliveries have been committed. */
void engine_announce_deliveries(const engine_t *engine, size_t count);
/* Sends a gateway's query on to its launcher, or answers that it cannot. */
void engine_relay_query(engine_t *engine, const char *peer, const Query *query);
