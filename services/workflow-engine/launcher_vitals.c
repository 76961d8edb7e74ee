#include "services/workflow-engine/launcher_vitals.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/membership.h"
#include "common/service/table.h"
#include "services/workflow-engine/roster.h"

enum {
    MAX_REPORT_BYTES = 16 << 10,
    /* Far below the backlog at which renewals are turned away. A row that stays soon goes stale. */
    MAX_DATABASE_BACKLOG = 200,
    MAX_LAUNCHERS = 10000,
};

/* In order of name, as every engine locks the rows. */
static const db_statement_t STORE = {
    .sql = "INSERT INTO replicas"
           "       (service, instance, bus_address, version, started_at, last_seen_at, vitals)"
           "SELECT DISTINCT ON (r.instance) 'launcher', r.instance, '', '', now(),"
           "       now() - r.age_ms * interval '1ms', r.vitals"
           "  FROM {rows} ORDER BY r.instance"
           "    ON CONFLICT (service, instance) DO UPDATE"
           "   SET last_seen_at = excluded.last_seen_at, vitals = excluded.vitals",
    .row_type = &stored_vitals__descriptor,
    .except = "service"};

static const db_statement_t FORGET = {
    .sql = "DELETE FROM replicas WHERE service = 'launcher' AND instance = $1"};

/* A launcher's latest. It owns its arena. */
typedef struct {
    arena_t *arena;
    StoredVitals *row;
    int64_t received_ms;
} report_t;

struct launcher_vitals {
    engine_t *engine;
    zhashx_t *by_launcher_id;
};

static void destroy_report(void **report)
{
    arena_t *arena = ((report_t *)*report)->arena;
    arena_destroy(&arena);
    *report = NULL;
}

static void add_to_heartbeat(void *context, db_batch_t *batch)
{
    zhashx_t *reports = ((launcher_vitals_t *)context)->by_launcher_id;
    arena_t *arena = db_batch_arena(batch);
    StoredVitals **rows = NULL;
    size_t count = 0;
    for (const report_t *report = zhashx_first(reports); report; report = zhashx_next(reports)) {
        StoredVitals *row = proto_copy(arena, report->row);
        row->age_ms = clock_monotonic_ms() - report->received_ms;
        ARENA_PUSH(arena, rows, count, row);
    }
    db_add_rows(batch, &STORE, (const void *)rows, count);
    zhashx_purge(reports);
}

launcher_vitals_t *launcher_vitals_new(engine_t *engine)
{
    launcher_vitals_t *reports = memory_new(sizeof *reports);
    reports->engine = engine;
    reports->by_launcher_id = table_new();
    zhashx_set_destructor(reports->by_launcher_id, destroy_report);
    membership_on_beat(engine->membership, add_to_heartbeat, reports);
    return reports;
}

void launcher_vitals_destroy(launcher_vitals_t **reports)
{
    if (*reports) {
        zhashx_destroy(&(*reports)->by_launcher_id);
        free(*reports);
        *reports = NULL;
    }
}

/* At once, since this engine may be the next to stop. */
static void forget(const launcher_vitals_t *reports, const char *launcher_id, const char *name)
{
    if (db_backlog(reports->engine->db) > MAX_DATABASE_BACKLOG) {
        return;
    }
    db_batch_t *batch = db_batch_new();
    db_bind_text(db_add(batch, &FORGET), roster_name_for(reports->engine->roster,
                                                         db_batch_arena(batch), launcher_id, name));
    db_submit(reports->engine->db, &batch, NULL, NULL);
}

void launcher_vitals_take(launcher_vitals_t *reports, const char *launcher_id,
                          const LauncherVitals *report)
{
    zhashx_delete(reports->by_launcher_id, launcher_id);
    if (text_empty(report->instance) || !id_valid(launcher_id)) {
        return;
    }
    if (report->leaving) {
        forget(reports, launcher_id, report->instance);
        return;
    }
    if (!report->vitals || vitals__get_packed_size(report->vitals) > MAX_REPORT_BYTES ||
        zhashx_size(reports->by_launcher_id) >= MAX_LAUNCHERS) {
        return;
    }
    arena_t *arena = arena_new();
    report_t *kept = ARENA_NEW(arena, report_t);
    *kept = (report_t){arena, PROTO_NEW(arena, stored_vitals), clock_monotonic_ms()};
    kept->row->instance =
        roster_name_for(reports->engine->roster, arena, launcher_id, report->instance);
    kept->row->vitals = proto_pack(arena, report->vitals);
    zhashx_insert(reports->by_launcher_id, launcher_id, kept);
}
