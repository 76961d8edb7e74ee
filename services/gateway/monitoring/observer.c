#include "services/gateway/monitoring/observer.h"

#include "common/api/token_secret.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/vitals.h"
#include "services/gateway/monitoring/census.h"
#include "services/gateway/monitoring/surveyor.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    /* A replica reports once a second, and a launcher's report takes up to two more to arrive. */
    STALE_AFTER_MS = 5000,
    LONGEST_CENSUS_REST_MS = 60000,
};

static const db_statement_t READ_REPORTS = {
    .sql = "SELECT service, instance, vitals,"
           "       (extract(epoch FROM now() - last_seen_at) * 1000)::bigint AS age_ms"
           "  FROM replicas WHERE vitals IS NOT NULL ORDER BY service, instance"};

static const db_statement_t READ_ONCALL_TOKENS = {
    .sql = "SELECT secret_hash FROM tokens WHERE role = 'oncall'"};

/* The census has its own connection, so that a long count or a locked table hides no report. */
struct observer {
    const service_t *service;
    surveyor_t *reader;
    const findings_t *reports;
    const findings_t *oncall_tokens;
    surveyor_t *counter;
    const findings_t *tallies;
    const findings_t *counts[CENSUS_COUNT];
};

observer_t *observer_new(const service_t *service)
{
    observer_t *observer = memory_new(sizeof *observer);
    observer->service = service;
    observer->reader = surveyor_new(service, 0);
    observer->reports = surveyor_add(observer->reader, &READ_REPORTS, &stored_vitals__descriptor);
    observer->oncall_tokens =
        surveyor_add(observer->reader, &READ_ONCALL_TOKENS, &token_hash__descriptor);
    observer->counter = surveyor_new(service, LONGEST_CENSUS_REST_MS);
    observer->tallies = surveyor_add(observer->counter, &CENSUS_OF_TALLIES, &queue__descriptor);
    for (size_t i = 0; i < CENSUS_COUNT; i++) {
        observer->counts[i] = surveyor_add(observer->counter, &CENSUSES[i], &queue__descriptor);
    }
    return observer;
}

void observer_destroy(observer_t **observer)
{
    if (*observer) {
        surveyor_destroy(&(*observer)->reader);
        surveyor_destroy(&(*observer)->counter);
        free(*observer);
        *observer = NULL;
    }
}

bool observer_reaches_database(const observer_t *observer)
{
    return surveyor_is_current(observer->reader);
}

bool observer_knew_oncall_token(const observer_t *observer, const char *secret)
{
    const findings_t *found = observer->oncall_tokens;
    token_hash_t hash = token_secret_hash(secret);
    for (size_t i = 0; i < found->row_count; i++) {
        const ProtobufCBinaryData *known = &((const TokenHash *)found->rows[i])->secret_hash;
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

    const findings_t *found = observer->reports;
    for (size_t i = 0; i < found->row_count; i++) {
        const StoredVitals *row = found->rows[i];
        replica_report_t report = {
            .service = arena_text(arena, row->service),
            .instance = arena_text(arena, row->instance),
            .age_ms = MAX(row->age_ms, 0) + clock_monotonic_ms() - found->read_ms,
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

static const Queue *find_count(const findings_t *found, queue_kind_t kind)
{
    static const Queue EMPTY = QUEUE__INIT;
    for (size_t i = 0; i < found->row_count; i++) {
        if (text_equal(((const Queue *)found->rows[i])->queue, QUEUES[kind].name)) {
            return found->rows[i];
        }
    }
    return &EMPTY;
}

static count_t count_of(const observer_t *observer, queue_kind_t kind)
{
    const findings_t *found = observer->counts[census_of(kind)];
    const Queue *counted = find_count(found, kind);
    bool is_tallied = proto_enum_value(&task__waiting_for__descriptor, QUEUES[kind].name) != 0;
    int64_t depth = is_tallied ? find_count(observer->tallies, kind)->depth : counted->depth;
    return (count_t){
        .depth = depth,
        .oldest_age_ms = depth ? MAX(counted->oldest_age_ms, 0) : 0,
        .age_ms = found->read_ms ? clock_monotonic_ms() - found->read_ms : 0,
        .stale = !observer_reaches_database(observer) || !surveyor_is_current(observer->counter),
    };
}

const picture_t *observer_look(observer_t *observer, arena_t *arena)
{
    surveyor_hurry(observer->reader);
    surveyor_hurry(observer->counter);
    picture_t *picture = ARENA_NEW(arena, picture_t);
    picture->database_reachable = observer_reaches_database(observer);
    add_reports(observer, arena, picture);
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        if (QUEUES[kind].shared_by) {
            picture->census[kind] = count_of(observer, kind);
        }
    }
    return picture;
}
