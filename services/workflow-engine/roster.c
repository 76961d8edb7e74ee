#include "services/workflow-engine/roster.h"

#include "common/api/labels.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/metrics.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/spare_review.h"
#include "services/workflow-engine/store/launcher_store.h"
#include "services/workflow-engine/sweeper.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

enum {
    /* Time for a guardian to finish killing, and room for clocks that run at different speeds. */
    LEASE_MARGIN_MS = 1000,
    LEASE_MARGIN_PERCENT = 2,
    MAX_DATABASE_BACKLOG = 1000,
    /* So that no launcher can fill that backlog, and cost the others their leases. */
    MAX_RENEWALS_OF_ONE = 8,
    MAX_RENEWAL_BYTES = 16 << 10,
    LONGEST_LEASE_S = 24 * 60 * 60, /* as for --lease-s */
    MAX_LAUNCHER_NAME_BYTES = 64,
    NAME_SUFFIX_BYTES = 9,
};

struct roster {
    engine_t *engine;
    arena_t *arena;
    LauncherRecord **launchers;
    int64_t *renewed_ms; /* when each one's counter was first seen at its value */
    size_t count;
    int64_t watching_since_ms;
    departure_t *departures; /* their times are monotonic */
    size_t departure_count;
    LIST_HEAD(, renewing) renewals; /* on their way to the database */
};

typedef struct renewing {
    LIST_ENTRY(renewing) siblings;
    roster_t *roster;
    Renewal *renewal;
    const db_query_t *launchers;
} renewing_t;

roster_t *roster_new(engine_t *engine)
{
    roster_t *roster = memory_new(sizeof *roster);
    roster->engine = engine;
    return roster;
}

void roster_destroy(roster_t **roster)
{
    if (*roster) {
        arena_destroy(&(*roster)->arena);
        free(*roster);
        *roster = NULL;
    }
}

LauncherRecord *const *roster_launchers(const roster_t *roster, size_t *count)
{
    *count = roster->count;
    return roster->launchers;
}

/* `roster->count` if the epoch is not live. */
static size_t index_of(const roster_t *roster, int64_t epoch)
{
    size_t index = 0;
    while (index < roster->count && roster->launchers[index]->epoch != epoch) {
        index++;
    }
    return index;
}

static void note_departures(const roster_t *roster, roster_t *updated)
{
    int64_t now_us = clock_monotonic_ms() * 1000;
    int64_t lease_us = roster->engine->service->settings.lease_s * MICROSECONDS_PER_SECOND;
    updated->departures = NULL;
    updated->departure_count = 0;
    for (size_t i = 0; i < roster->departure_count; i++) {
        departure_t departure = roster->departures[i];
        if (now_us - departure.left_us < lease_us) {
            departure.launcher_id = arena_text(updated->arena, departure.launcher_id);
            ARENA_PUSH(updated->arena, updated->departures, updated->departure_count, departure);
        }
    }
    for (size_t i = 0; i < roster->count; i++) {
        if (index_of(updated, roster->launchers[i]->epoch) == updated->count) {
            departure_t departure = {arena_text(updated->arena, roster->launchers[i]->id), now_us};
            ARENA_PUSH(updated->arena, updated->departures, updated->departure_count, departure);
        }
    }
}

void roster_update(roster_t *roster, const db_query_t *launchers)
{
    roster_t updated = *roster;
    updated.arena = arena_new();
    updated.count = db_row_count(launchers);
    updated.launchers = db_rows(launchers, updated.arena, &launcher_record__descriptor);
    updated.renewed_ms = ARENA_ARRAY(updated.arena, int64_t, updated.count);
    for (size_t i = 0; i < updated.count; i++) {
        size_t old = index_of(roster, updated.launchers[i]->epoch);
        bool still =
            old < roster->count && roster->launchers[old]->renewal == updated.launchers[i]->renewal;
        updated.renewed_ms[i] = still ? roster->renewed_ms[old] : clock_monotonic_ms();
    }
    note_departures(roster, &updated);
    arena_destroy(&roster->arena);
    *roster = updated;
}

void roster_use_slots(roster_t *roster, int64_t epoch, int32_t difference)
{
    size_t index = index_of(roster, epoch);
    if (index < roster->count) {
        roster->launchers[index]->used_slots += difference;
    }
}

/* It is only a preference, and the next checkout notes it again. */
static void on_repository_noted(UNUSED void *context, UNUSED db_outcome_t outcome)
{
}

void roster_note_repository(roster_t *roster, int64_t epoch, const char *repository_id)
{
    size_t index = index_of(roster, epoch);
    LauncherRecord *launcher = index < roster->count ? roster->launchers[index] : NULL;
    if (!launcher ||
        text_in_list(repository_id, launcher->repository_ids, launcher->n_repository_ids)) {
        return;
    }
    const char **ids = ARENA_ARRAY(roster->arena, const char *, launcher->n_repository_ids + 1);
    ids[0] = arena_text(roster->arena, repository_id);
    for (size_t i = 0; i < launcher->n_repository_ids; i++) {
        ids[i + 1] = launcher->repository_ids[i];
    }
    launcher->repository_ids = ids;
    launcher->n_repository_ids++;

    db_batch_t *batch = db_batch_new();
    launcher_store_add_repository(batch, epoch, repository_id);
    db_submit(roster->engine->db, &batch, on_repository_noted, NULL);
}

static void on_renewed(void *context, db_outcome_t outcome)
{
    renewing_t *renewing = context;
    LIST_REMOVE(renewing, siblings);
    const Renewal *renewal = renewing->renewal;
    roster_t *roster = renewing->roster;
    if (outcome != DB_OK) {
        return; /* the launcher asks again */
    }
    bool was_live = index_of(roster, renewal->epoch) < roster->count;
    roster_update(roster, renewing->launchers);
    Lease lease = LEASE__INIT;
    lease.epoch = renewal->epoch;
    lease.renewal = renewal->renewal;
    lease.ended = index_of(roster, renewal->epoch) == roster->count;
    arena_t *arena = arena_new();
    spare_review(arena, roster->engine->line->catalog, renewal, &lease);
    bus_send(roster->engine->launchers, renewal->launcher_id, &lease);
    arena_destroy(&arena);
    if (was_live == lease.ended) {
        log_info("launcher %s has %s", renewal->name, was_live ? "left" : "joined");
        sweeper_hurry(roster->engine->sweeper);
    }
}

const char *roster_name_for(const roster_t *roster, arena_t *arena, const char *launcher_id,
                            const char *wanted)
{
    const char *name =
        text_cut(arena, text_repair(arena, wanted, strnlen(wanted, 2 * MAX_LAUNCHER_NAME_BYTES)),
                 MAX_LAUNCHER_NAME_BYTES);
    for (size_t i = 0; i < roster->count; i++) {
        const LauncherRecord *other = roster->launchers[i];
        if (text_equal(other->name, name) && !text_equal(other->id, launcher_id)) {
            /* Ids that were made together differ at their ends. */
            return arena_printf(arena, "%s-%s",
                                text_cut(arena, name, MAX_LAUNCHER_NAME_BYTES - NAME_SUFFIX_BYTES),
                                launcher_id + ID_TEXT_SIZE - NAME_SUFFIX_BYTES);
        }
    }
    return name;
}

static bool has_room_for(const roster_t *roster, const char *launcher_id)
{
    size_t count = 0;
    for (const renewing_t *renewing = LIST_FIRST(&roster->renewals); renewing;
         renewing = LIST_NEXT(renewing, siblings)) {
        count += text_equal(renewing->renewal->launcher_id, launcher_id);
    }
    return count < MAX_RENEWALS_OF_ONE && db_backlog(roster->engine->db) <= MAX_DATABASE_BACKLOG;
}

/* A lease without an end would hold a revoked launcher's tasks for ever. */
static bool is_sound(const Renewal *renewal)
{
    arena_t *arena = arena_new();
    bool sound =
        renewal->epoch > 0 && renewal__get_packed_size(renewal) <= MAX_RENEWAL_BYTES &&
        (renewal->leaving ||
         (renewal->lease_s > 0 && renewal->lease_s <= LONGEST_LEASE_S && renewal->slots >= 0)) &&
        !labels_check(arena, "labels", renewal->labels, renewal->n_labels);
    arena_destroy(&arena);
    return sound;
}

void roster_renew(roster_t *roster, const char *peer, const Renewal *renewal)
{
    if (!text_equal(peer, renewal->launcher_id) || !id_valid(peer) || !has_room_for(roster, peer) ||
        !is_sound(renewal)) {
        return;
    }
    db_batch_t *batch = db_batch_new();
    arena_t *arena = db_batch_arena(batch);
    renewing_t *renewing = ARENA_NEW(arena, renewing_t);
    renewing->roster = roster;
    renewing->renewal = proto_copy(arena, renewal);
    renewing->renewal->name = roster_name_for(roster, arena, peer, renewal->name);
    LIST_INSERT_HEAD(&roster->renewals, renewing, siblings);
    if (renewal->leaving) {
        launcher_store_end_epoch(batch, peer, renewal->epoch, renewal->renewal);
    } else {
        launcher_store_renew(batch, renewing->renewal);
    }
    renewing->launchers = launcher_store_read(batch);
    db_submit(roster->engine->db, &batch, on_renewed, renewing);
}

void roster_expire(roster_t *roster, db_batch_t *batch)
{
    for (size_t i = 0; i < roster->count; i++) {
        const LauncherRecord *launcher = roster->launchers[i];
        int64_t lease_ms = (int64_t)launcher->lease_s * 1000;
        int64_t patience_ms = lease_ms + lease_ms * LEASE_MARGIN_PERCENT / 100 + LEASE_MARGIN_MS;
        int64_t still_since_ms = MAX(roster->renewed_ms[i], roster->watching_since_ms);
        if (clock_monotonic_ms() - still_since_ms > patience_ms) {
            log_warning("launcher %s has not renewed its lease of %d s", launcher->name,
                        launcher->lease_s);
            metric_count(METRIC_LEASES_EXPIRED, NO_LABELS);
            launcher_store_end_epoch(batch, launcher->id, launcher->epoch, launcher->renewal);
        }
    }
}

void roster_describe_watch(const roster_t *roster, arena_t *arena, moment_t *moment)
{
    int64_t offset_us = clock_now_us() - clock_monotonic_ms() * 1000;
    moment->watching_since_us = roster->watching_since_ms * 1000 + offset_us;
    departure_t *departures = ARENA_ARRAY(arena, departure_t, roster->departure_count);
    for (size_t i = 0; i < roster->departure_count; i++) {
        departures[i] = roster->departures[i];
        departures[i].left_us += offset_us;
    }
    moment->departures = departures;
    moment->departure_count = roster->departure_count;
}

void roster_restart_watch(roster_t *roster)
{
    roster->watching_since_ms = clock_monotonic_ms();
}
