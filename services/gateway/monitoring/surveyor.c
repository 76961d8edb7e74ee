#include "services/gateway/monitoring/surveyor.h"

#include "common/base/clock.h"
#include "common/service/alarm.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    /* A survey that took 1 ms rests for this many, so it uses 1% of a core, or 0.2% unwatched. */
    WATCHED_REST_FACTOR = 100,
    UNWATCHED_REST_FACTOR = 500,
    WATCHED_PERIOD_MS = 500,
    UNWATCHED_PERIOD_MS = 1000,
    /* Longer than Prometheus's usual interval. */
    WATCHED_FOR_MS = 75000,
    /* A batch is overdue after this time, and a multiple of what it last took. */
    OVERDUE_AFTER_MS = 3000,
    OVERDUE_FACTOR = 5,
    PATIENCE_MS = 15000,
    RETRY_MS = 100,
};

/* The server's own clock leaves out connecting, and whatever kept this process busy. */
static const db_statement_t READ_CLOCK = {.sql = "SELECT clock_timestamp()"};

/* Asking a table that no engine has made yet would put an error in the server's log. */
static const db_statement_t FIND_SCHEMA = {.sql =
                                               "SELECT WHERE to_regclass('replicas') IS NOT NULL"};

typedef struct {
    findings_t findings;
    arena_t *arena;
    const db_statement_t *statement;
    const ProtobufCMessageDescriptor *row_type;
    int64_t cost_us;
    int64_t earlier_cost_us;
    /* In the batch under way; `rows` is NULL if it is not part of it. */
    const db_query_t *began;
    const db_query_t *rows;
    const db_query_t *ended;
} survey_t;

struct surveyor {
    const service_t *service;
    db_t *db;
    alarm_t *next;
    int64_t longest_rest_ms;
    int64_t watched_until_ms;
    survey_t **surveys;
    size_t survey_count;
    bool succeeded;
    int64_t asked_ms;
    int64_t overdue_ms; /* 0 between batches */
    const db_query_t *schema;
};

static bool is_watched(const surveyor_t *surveyor)
{
    return clock_monotonic_ms() < surveyor->watched_until_ms;
}

static bool is_due(const surveyor_t *surveyor, const survey_t *survey)
{
    /* One slow run may have been a plan's first, or a moment without a processor. */
    int64_t cost_us = MIN(survey->cost_us, survey->earlier_cost_us);
    int64_t rest_ms =
        cost_us * (is_watched(surveyor) ? WATCHED_REST_FACTOR : UNWATCHED_REST_FACTOR) / 1000;
    return surveyor->asked_ms - survey->findings.read_ms >= MIN(rest_ms, surveyor->longest_rest_ms);
}

static void rest(surveyor_t *surveyor)
{
    surveyor->overdue_ms = 0;
    alarm_after(surveyor->next, is_watched(surveyor) ? WATCHED_PERIOD_MS : UNWATCHED_PERIOD_MS);
}

static void on_surveyed(void *context, db_outcome_t outcome)
{
    surveyor_t *surveyor = context;
    surveyor->succeeded = outcome == DB_OK;
    for (size_t i = 0; i < surveyor->survey_count; i++) {
        survey_t *survey = surveyor->surveys[i];
        if (survey->rows && outcome == DB_OK) {
            arena_reset(survey->arena);
            survey->findings = (findings_t){db_rows(survey->rows, survey->arena, survey->row_type),
                                            db_row_count(survey->rows), surveyor->asked_ms};
            survey->earlier_cost_us = survey->cost_us;
            survey->cost_us = db_integer(survey->ended, 0, 0) - db_integer(survey->began, 0, 0);
        }
        survey->rows = NULL;
    }
    rest(surveyor);
}

static db_batch_t *begin_batch(surveyor_t *surveyor)
{
    db_batch_t *batch = db_batch_new();
    db_batch_set_patience(batch, PATIENCE_MS);
    surveyor->asked_ms = clock_monotonic_ms();
    surveyor->overdue_ms = surveyor->asked_ms + OVERDUE_AFTER_MS;
    return batch;
}

static void run_surveys(surveyor_t *surveyor)
{
    db_batch_t *batch = begin_batch(surveyor);
    const db_query_t *clock = db_add(batch, &READ_CLOCK);
    for (size_t i = 0; i < surveyor->survey_count; i++) {
        survey_t *survey = surveyor->surveys[i];
        if (!surveyor->succeeded || is_due(surveyor, survey)) {
            survey->began = clock;
            survey->rows = db_add(batch, survey->statement);
            survey->ended = clock = db_add(batch, &READ_CLOCK);
            surveyor->overdue_ms += survey->cost_us * OVERDUE_FACTOR / 1000;
        }
    }
    db_submit(surveyor->db, &batch, on_surveyed, surveyor);
}

static void on_schema_sought(void *context, db_outcome_t outcome)
{
    surveyor_t *surveyor = context;
    if (outcome == DB_OK && db_row_count(surveyor->schema)) {
        run_surveys(surveyor);
    } else {
        surveyor->overdue_ms = 0;
        alarm_after(surveyor->next, RETRY_MS);
    }
}

static void on_rested(void *context)
{
    surveyor_t *surveyor = context;
    if (surveyor->succeeded) {
        run_surveys(surveyor);
        return;
    }
    db_batch_t *batch = begin_batch(surveyor);
    surveyor->schema = db_add(batch, &FIND_SCHEMA);
    db_submit(surveyor->db, &batch, on_schema_sought, surveyor);
}

surveyor_t *surveyor_new(const service_t *service, int64_t longest_rest_ms)
{
    surveyor_t *surveyor = memory_new(sizeof *surveyor);
    surveyor->service = service;
    surveyor->longest_rest_ms = longest_rest_ms;
    surveyor->db = db_new(service->loop, service->settings.database_url);
    surveyor->next = alarm_new(service->loop, on_rested, surveyor);
    alarm_soon(surveyor->next);
    return surveyor;
}

void surveyor_destroy(surveyor_t **surveyor)
{
    surveyor_t *self = *surveyor;
    if (!self) {
        return;
    }
    db_destroy(&self->db);
    alarm_destroy(&self->next);
    for (size_t i = 0; i < self->survey_count; i++) {
        arena_destroy(&self->surveys[i]->arena);
    }
    free(self);
    *surveyor = NULL;
}

const findings_t *surveyor_add(surveyor_t *surveyor, const db_statement_t *statement,
                               const ProtobufCMessageDescriptor *row_type)
{
    arena_t *arena = surveyor->service->arena;
    survey_t *survey = ARENA_NEW(arena, survey_t);
    *survey = (survey_t){.arena = arena_new(), .statement = statement, .row_type = row_type};
    ARENA_PUSH(arena, surveyor->surveys, surveyor->survey_count, survey);
    return &survey->findings;
}

void surveyor_hurry(surveyor_t *surveyor)
{
    surveyor->watched_until_ms = clock_monotonic_ms() + WATCHED_FOR_MS;
}

bool surveyor_is_current(const surveyor_t *surveyor)
{
    return surveyor->succeeded &&
           (!surveyor->overdue_ms || clock_monotonic_ms() < surveyor->overdue_ms);
}
