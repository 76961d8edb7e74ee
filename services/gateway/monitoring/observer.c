#include "services/gateway/monitoring/observer.h"

#include "common/api/token_secret.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/vitals.h"
#include "services/gateway/monitoring/census.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    /* A survey that took 1 ms rests for this many, so it uses 1% of a core, or 0.2% unwatched. */
    WATCHED_REST_FACTOR = 100,
    UNWATCHED_REST_FACTOR = 500,
    WATCHED_LEAST_REST_MS = 500,
    UNWATCHED_LEAST_REST_MS = 1000,
    LONGEST_REST_MS = 60000,
    /* Longer than Prometheus's usual interval. */
    WATCHED_FOR_MS = 75000,
    /* A replica reports once a second, and a launcher's report takes up to two more to arrive. */
    STALE_AFTER_MS = 5000,
    SILENT_DATABASE_MS = 3000,
    SURVEY_PATIENCE_MS = 15000,
};

enum {
    SURVEY_REPORTS,
    SURVEY_ONCALL_TOKENS,
    SURVEY_FIRST_CENSUS,
    SURVEY_COUNT = SURVEY_FIRST_CENSUS + CENSUS_COUNT
};

static const db_statement_t READ_REPORTS = {
    .sql = "SELECT service, instance, vitals,"
           "       (extract(epoch FROM now() - last_seen_at) * 1000)::bigint AS age_ms"
           "  FROM replicas WHERE vitals IS NOT NULL ORDER BY service, instance"};

static const db_statement_t READ_ONCALL_TOKENS = {
    .sql = "SELECT secret_hash FROM tokens WHERE role = 'oncall'"};

/* The server's own count leaves out connecting, and whatever kept this process busy. */
static const db_statement_t READ_COST = {
    .sql = "SELECT (extract(epoch FROM clock_timestamp() - now()) * 1000000)::bigint"};

/* Asking a table that no engine has made yet would put an error in the server's log. */
static const db_statement_t FIND_SCHEMA = {.sql =
                                               "SELECT WHERE to_regclass('replicas') IS NOT NULL"};

typedef struct {
    const db_statement_t *statement;
    const ProtobufCMessageDescriptor *row_type;
    int64_t tried_ms;
    int64_t read_ms; /* 0 until it has succeeded */
    int64_t cost_us;
    int64_t earlier_cost_us;
    bool failed;
    arena_t *arena;
    void **rows;
    size_t row_count;
} survey_t;

struct observer {
    const service_t *service;
    db_t *db;
    alarm_t *next;
    int64_t watched_until_ms;
    bool reachable;
    survey_t surveys[SURVEY_COUNT];

    /* One batch at a time. */
    int64_t asked_ms; /* 0 between batches */
    survey_t *survey;
    const db_query_t *rows;
    const db_query_t *cost;
};

static int64_t due_ms(const observer_t *observer, const survey_t *survey, int64_t now_ms)
{
    bool watched = now_ms < observer->watched_until_ms;
    /* One slow run may have been a plan's first, or a moment without a processor. */
    int64_t cost_us = MIN(survey->cost_us, survey->earlier_cost_us);
    /* Staleness is judged from the reports, so they are never put off. */
    if (survey == &observer->surveys[SURVEY_REPORTS]) {
        cost_us = 0;
    }
    int64_t rest_ms = cost_us * (watched ? WATCHED_REST_FACTOR : UNWATCHED_REST_FACTOR) / 1000;
    rest_ms = MAX(rest_ms, watched ? WATCHED_LEAST_REST_MS : UNWATCHED_LEAST_REST_MS);
    return survey->tried_ms ? survey->tried_ms + MIN(rest_ms, LONGEST_REST_MS) : 0;
}

static void on_surveyed(void *context, db_outcome_t outcome)
{
    observer_t *observer = context;
    survey_t *survey = observer->survey;
    observer->asked_ms = 0;
    observer->reachable = outcome != DB_UNAVAILABLE;
    survey->tried_ms = clock_monotonic_ms();
    survey->failed = outcome != DB_OK;
    if (outcome == DB_OK) {
        arena_reset(survey->arena);
        survey->rows = db_rows(observer->rows, survey->arena, survey->row_type);
        survey->row_count = db_row_count(observer->rows);
        survey->read_ms = survey->tried_ms;
        survey->earlier_cost_us = survey->cost_us;
        survey->cost_us = db_integer(observer->cost, 0, 0);
    }
    alarm_soon(observer->next);
}

static void on_schema_sought(void *context, db_outcome_t outcome)
{
    observer_t *observer = context;
    observer->asked_ms = 0;
    observer->reachable = outcome == DB_OK && db_row_count(observer->rows) > 0;
    for (size_t i = 0; i < SURVEY_COUNT; i++) {
        observer->surveys[i].tried_ms = 0;
    }
    alarm_after(observer->next, observer->reachable ? 0 : WATCHED_LEAST_REST_MS);
}

static void ask(observer_t *observer, const db_statement_t *statement, db_done_fn *done)
{
    db_batch_t *batch = db_batch_new();
    db_batch_set_patience(batch, SURVEY_PATIENCE_MS);
    observer->rows = db_add(batch, statement);
    observer->cost = db_add(batch, &READ_COST);
    observer->asked_ms = clock_monotonic_ms();
    db_submit(observer->db, &batch, done, observer);
}

static void run_next_survey(void *context)
{
    observer_t *observer = context;
    if (observer->asked_ms) {
        return;
    }
    if (!observer->reachable) {
        ask(observer, &FIND_SCHEMA, on_schema_sought);
        return;
    }
    int64_t now_ms = clock_monotonic_ms();
    survey_t *first = observer->surveys;
    for (survey_t *survey = first; survey < observer->surveys + SURVEY_COUNT; survey++) {
        if (due_ms(observer, survey, now_ms) < due_ms(observer, first, now_ms)) {
            first = survey;
        }
    }
    if (due_ms(observer, first, now_ms) > now_ms) {
        alarm_after(observer->next, due_ms(observer, first, now_ms) - now_ms);
        return;
    }
    observer->survey = first;
    ask(observer, first->statement, on_surveyed);
}

static survey_t survey_of(const db_statement_t *statement, const ProtobufCMessageDescriptor *type)
{
    return (survey_t){.statement = statement, .row_type = type, .arena = arena_new()};
}

observer_t *observer_new(const service_t *service)
{
    observer_t *observer = memory_new(sizeof *observer);
    observer->service = service;
    observer->db = db_new(service->loop, service->settings.database_url);
    observer->surveys[SURVEY_REPORTS] = survey_of(&READ_REPORTS, &stored_vitals__descriptor);
    observer->surveys[SURVEY_ONCALL_TOKENS] =
        survey_of(&READ_ONCALL_TOKENS, &token_hash__descriptor);
    for (size_t i = 0; i < CENSUS_COUNT; i++) {
        observer->surveys[SURVEY_FIRST_CENSUS + i] = survey_of(&CENSUSES[i], &queue__descriptor);
    }
    observer->next = alarm_new(service->loop, run_next_survey, observer);
    alarm_soon(observer->next);
    return observer;
}

void observer_destroy(observer_t **observer)
{
    observer_t *self = *observer;
    if (!self) {
        return;
    }
    db_destroy(&self->db);
    alarm_destroy(&self->next);
    for (size_t i = 0; i < SURVEY_COUNT; i++) {
        arena_destroy(&self->surveys[i].arena);
    }
    free(self);
    *observer = NULL;
}

bool observer_reaches_database(const observer_t *observer)
{
    bool silent =
        observer->asked_ms && clock_monotonic_ms() - observer->asked_ms > SILENT_DATABASE_MS;
    return observer->reachable && !silent;
}

bool observer_knew_oncall_token(const observer_t *observer, const char *secret)
{
    const survey_t *survey = &observer->surveys[SURVEY_ONCALL_TOKENS];
    token_hash_t hash = token_secret_hash(secret);
    for (size_t i = 0; i < survey->row_count; i++) {
        const ProtobufCBinaryData *known = &((const TokenHash *)survey->rows[i])->secret_hash;
        if (known->len == sizeof hash.bytes &&
            sodium_memcmp(known->data, hash.bytes, known->len) == 0) {
            return true;
        }
    }
    return false;
}

static void add_reports(const observer_t *observer, arena_t *arena, picture_t *picture)
{
    const service_t *service = observer->service;
    replica_report_t own = {service->name, service->settings.instance,
                            .vitals = vitals_read(arena, service)};
    ARENA_PUSH(arena, picture->reports, picture->report_count, own);

    const survey_t *survey = &observer->surveys[SURVEY_REPORTS];
    for (size_t i = 0; i < survey->row_count; i++) {
        const StoredVitals *row = survey->rows[i];
        replica_report_t report = {
            .service = arena_text(arena, row->service),
            .instance = arena_text(arena, row->instance),
            .age_ms = MAX(row->age_ms, 0) + clock_monotonic_ms() - survey->read_ms,
            .vitals = proto_unpack(arena, &vitals__descriptor, row->vitals),
        };
        report.stale = report.age_ms > STALE_AFTER_MS || !picture->database_reachable;
        bool is_own =
            text_equal(report.service, own.service) && text_equal(report.instance, own.instance);
        if (report.vitals && !is_own) {
            ARENA_PUSH(arena, picture->reports, picture->report_count, report);
        }
    }
}

static void add_census(const observer_t *observer, queue_kind_t kind, picture_t *picture)
{
    const survey_t *survey = &observer->surveys[SURVEY_FIRST_CENSUS + census_of(kind)];
    picture->census[kind].stale =
        !picture->database_reachable || survey->failed || !survey->read_ms;
    picture->census[kind].age_ms = survey->read_ms ? clock_monotonic_ms() - survey->read_ms : 0;
    for (size_t i = 0; i < survey->row_count; i++) {
        const Queue *counted = survey->rows[i];
        if (text_equal(counted->queue, QUEUES[kind].name)) {
            picture->census[kind].depth = counted->depth;
            picture->census[kind].oldest_age_ms = MAX(counted->oldest_age_ms, 0);
        }
    }
}

const picture_t *observer_look(observer_t *observer, arena_t *arena)
{
    observer->watched_until_ms = clock_monotonic_ms() + WATCHED_FOR_MS;
    if (observer->reachable) {
        alarm_soon(observer->next);
    }
    picture_t *picture = ARENA_NEW(arena, picture_t);
    picture->database_reachable = observer_reaches_database(observer);
    add_reports(observer, arena, picture);
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        if (QUEUES[kind].shared_by) {
            add_census(observer, kind, picture);
        }
    }
    return picture;
}
