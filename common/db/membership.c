#include "common/db/membership.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/migrations.h"
#include "common/service/alarm.h"
#include "common/service/vitals.h"

#include <stdlib.h>

enum {
    BEAT_PERIOD_MS = 1000,
    /* Replicas start together, and the first heartbeats find no schema or no other replica. */
    EAGER_PERIOD_MS = 100,
    EAGER_FOR_MS = 5000,
    BEAT_PATIENCE_MS = 5000,
    BEATS_PER_CLEARING = 60,
    LEAVE_PATIENCE_MS = 500,
};

/* Engines make the schema, and a statement on a missing table would leave an error in the log. */
static const db_statement_t FIND_TABLE = {.sql = "SELECT to_regclass('" MIGRATIONS_LEDGER
                                                 "') IS NOT NULL"};

/* A lost heartbeat is written again a second later, so it waits for no disk and no standby. */
static const db_statement_t COMMIT_LAZILY = {
    .sql = "SELECT set_config('synchronous_commit', 'off', true)"};

static const db_statement_t SELECT_NAMESAKE = {
    .sql = "SELECT 1 FROM replicas WHERE service = $1 AND instance = $2 AND started_at <> $3"};

static const db_statement_t BEAT = {
    .sql = "INSERT INTO replicas"
           "       (service, instance, started_at, bus_address, version, vitals, last_seen_at)"
           "VALUES ($1, $2, $3, $4, $5, $6, now())"
           "    ON CONFLICT (service, instance) DO UPDATE"
           "   SET started_at = $3, bus_address = $4, version = $5, vitals = $6, last_seen_at = "
           "now()"};

static const db_statement_t SELECT_LISTENERS = {
    .sql = "SELECT service, bus_address FROM replicas"
           " WHERE bus_address <> '' AND " MEMBERSHIP_IS_LIVE " ORDER BY service, instance"};

static const db_statement_t DELETE_LONG_DEAD = {
    .sql = "DELETE FROM replicas WHERE (service, instance) IN ("
           "    SELECT service, instance FROM replicas"
           "     WHERE last_seen_at < now() - interval '10min' FOR UPDATE SKIP LOCKED)"};

static const db_statement_t LEAVE = {
    .sql = "DELETE FROM replicas WHERE service = $1 AND instance = $2 AND started_at = $3"};

typedef struct {
    const char *service_name;
    membership_follow_fn *on_addresses;
    void *context;
} follower_t;

struct membership {
    const service_t *service;
    const char *bus_address;
    int64_t started_us;
    int64_t eager_until_ms;
    db_t *db;
    alarm_t *beat_due;
    int64_t beat_count; /* of those that were stored */
    bool reached_database;
    bool has_table;
    bool awaits_migration;
    bool namesake_logged;
    follower_t *followers;
    size_t follower_count;
    membership_beat_fn *on_beat;
    void *beat_context;
    /* Of the heartbeat in flight. */
    arena_t *arena;
    const db_query_t *table;
    const db_query_t *ledger;
    const db_query_t *namesake;
    const db_query_t *listeners;
};

static db_query_t *add_about_self(const membership_t *membership, db_batch_t *batch,
                                  const db_statement_t *statement)
{
    db_query_t *query = db_add(batch, statement);
    db_bind_text(query, membership->service->name);
    db_bind_text(query, membership->service->settings.instance);
    db_bind_time(query, membership->started_us);
    return query;
}

/* Whether the service has a listener. */
static bool tell(const membership_t *membership, const follower_t *follower)
{
    arena_t *arena = membership->arena;
    const char **addresses = NULL;
    size_t count = 0;
    for (size_t row = 0; row < db_row_count(membership->listeners); row++) {
        if (text_equal(db_text(membership->listeners, row, 0, arena), follower->service_name)) {
            ARENA_PUSH(arena, addresses, count, db_text(membership->listeners, row, 1, arena));
        }
    }
    follower->on_addresses(follower->context, addresses, count);
    return count > 0;
}

/* Before the first heartbeat, the row may be that of a predecessor. */
static void warn_of_namesake(membership_t *membership)
{
    if (membership->beat_count && db_row_count(membership->namesake) &&
        !membership->namesake_logged) {
        membership->namesake_logged = true;
        log_warning("another %s is named \"%s\"; give each its own --instance",
                    membership->service->name, membership->service->settings.instance);
    }
}

static void check_schema(membership_t *membership)
{
    migrations_insist_usable(membership->ledger);
    bool missing = migrations_are_missing(membership->ledger);
    if (missing && !membership->awaits_migration) {
        log_warning("the database has an older schema; waiting for a workflow engine of "
                    "slipway " SLIPWAY_VERSION " to migrate it");
    }
    membership->awaits_migration = missing;
}

static void on_beaten(void *context, db_outcome_t outcome)
{
    membership_t *membership = context;
    /* The ledger is read first, so it has come even if another schema refused the rest. */
    if (outcome == DB_OK || db_row_count(membership->ledger) > 0) {
        check_schema(membership);
    }
    membership->reached_database = outcome == DB_OK;
    bool settled = outcome == DB_OK;
    if (outcome == DB_OK) {
        warn_of_namesake(membership);
        membership->beat_count++;
        for (size_t i = 0; i < membership->follower_count; i++) {
            settled &= tell(membership, &membership->followers[i]);
        }
    }
    bool eager = !settled && text_empty(membership->service->settings.bus_dir) &&
                 clock_monotonic_ms() < membership->eager_until_ms;
    alarm_after(membership->beat_due, eager ? EAGER_PERIOD_MS : BEAT_PERIOD_MS);
}

static void on_table_sought(void *context, db_outcome_t outcome)
{
    membership_t *membership = context;
    membership->has_table = outcome == DB_OK && db_integer(membership->table, 0, 0);
    membership->eager_until_ms = clock_monotonic_ms() + EAGER_FOR_MS;
    alarm_after(membership->beat_due, membership->has_table ? 0 : EAGER_PERIOD_MS);
}

static void beat(void *context)
{
    membership_t *membership = context;
    db_batch_t *batch = db_batch_new();
    db_batch_set_patience(batch, BEAT_PATIENCE_MS);
    if (!membership->has_table) {
        membership->table = db_add(batch, &FIND_TABLE);
        db_submit(membership->db, &batch, on_table_sought, membership);
        return;
    }
    membership->arena = db_batch_arena(batch);
    membership->ledger = migrations_read(batch);
    db_add(batch, &COMMIT_LAZILY);
    membership->namesake = add_about_self(membership, batch, &SELECT_NAMESAKE);
    db_query_t *row = add_about_self(membership, batch, &BEAT);
    db_bind_text(row, membership->bus_address);
    db_bind_text(row, SLIPWAY_VERSION);
    ProtobufCBinaryData vitals =
        proto_pack(membership->arena, vitals_report(membership->arena, membership->service));
    db_bind_bytes(row, vitals.data, vitals.len);
    if (membership->on_beat) {
        membership->on_beat(membership->beat_context, batch);
    }
    if (membership->beat_count % BEATS_PER_CLEARING == 0) {
        db_add(batch, &DELETE_LONG_DEAD);
    }
    membership->listeners = db_add(batch, &SELECT_LISTENERS);
    db_submit(membership->db, &batch, on_beaten, membership);
}

membership_t *membership_new(const service_t *service, const char *bus_address)
{
    membership_t *membership = memory_new(sizeof *membership);
    membership->service = service;
    membership->bus_address = arena_text(service->arena, bus_address);
    membership->started_us = clock_now_us();
    membership->db = db_new(service->loop, service->settings.database_url);
    membership->beat_due = alarm_new(service->loop, beat, membership);
    alarm_soon(membership->beat_due);
    return membership;
}

static void stop_waiting(void *loop)
{
    event_base_loopbreak(loop);
}

static void on_left(void *loop, UNUSED db_outcome_t outcome)
{
    stop_waiting(loop);
}

/* On a loop of its own, so that nothing else of the stopped service runs again. */
static void leave(const membership_t *membership)
{
    struct event_base *loop = event_base_new();
    if (!loop) {
        return;
    }
    db_t *db = db_new(loop, membership->service->settings.database_url);
    alarm_t *deadline = alarm_new(loop, stop_waiting, loop);
    alarm_after(deadline, LEAVE_PATIENCE_MS);
    db_batch_t *batch = db_batch_new();
    db_add(batch, &COMMIT_LAZILY);
    add_about_self(membership, batch, &LEAVE);
    db_submit(db, &batch, on_left, loop);
    event_base_dispatch(loop);
    alarm_destroy(&deadline);
    db_destroy(&db);
    event_base_free(loop);
}

void membership_destroy(membership_t **membership)
{
    membership_t *self = *membership;
    if (!self) {
        return;
    }
    db_destroy(&self->db);
    alarm_destroy(&self->beat_due);
    if (self->has_table) {
        leave(self);
    }
    free(self);
    *membership = NULL;
}

void membership_follow(membership_t *membership, const char *service_name,
                       membership_follow_fn *on_addresses, void *context)
{
    follower_t follower = {service_name, on_addresses, context};
    ARENA_PUSH(membership->service->arena, membership->followers, membership->follower_count,
               follower);
}

void membership_on_beat(membership_t *membership, membership_beat_fn *on_beat, void *context)
{
    membership->on_beat = on_beat;
    membership->beat_context = context;
}

const char *membership_awaited_migration(const membership_t *membership)
{
    return membership->awaits_migration ? "a migration of the database" : NULL;
}

const char *membership_awaited(void *membership)
{
    const membership_t *self = membership;
    return text_or(membership_awaited_migration(self),
                   self->reached_database ? NULL : "the database");
}
