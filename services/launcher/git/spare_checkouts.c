#include "services/launcher/git/spare_checkouts.h"

#include "common/api/spare.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/metrics.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/spare_files.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <sys/statvfs.h>

enum {
    MIB = 1 << 20,
    SETTLING_MS = 1100
};

typedef enum {
    SPARE_WANTED,
    SPARE_WRITTEN,
    SPARE_SEALED
} spare_state_t;

typedef struct spare_checkout {
    arena_t *arena;
    Spare *origin;
    spare_files_t files;
    spare_state_t state;
    int64_t used_ms;
    int64_t written_ms;
    TAILQ_ENTRY(spare_checkout) link;
} spare_checkout_t;

struct spare_checkouts {
    yard_t *yard;
    TAILQ_HEAD(, spare_checkout) all; /* the most recently used first */
    job_t *job;
    spare_checkout_t *subject; /* of the job; NULL if it only sweeps, or its spare is discarded */
    bool has_litter;           /* folders that belong to no spare */
    size_t borrowers;          /* launches that are taking files from such a folder */
};

static const settings_t *settings_of(const spare_checkouts_t *spares)
{
    return &spares->yard->service->settings;
}

static void discard(spare_checkouts_t *spares, spare_checkout_t *spare)
{
    if (spares->subject == spare) {
        spares->subject = NULL;
        job_abandon(spares->job);
    }
    spares->has_litter = true;
    TAILQ_REMOVE(&spares->all, spare, link);
    arena_t *arena = spare->arena;
    arena_destroy(&arena);
}

/* For a job, which may outlast the spare. */
static spare_files_t copy_files(job_t *job, const spare_checkout_t *spare)
{
    spare_files_t files = spare->files;
    files.folder = arena_text(job->arena, files.folder);
    files.commit = arena_text(job->arena, files.commit);
    files.seal = arena_text(job->arena, files.seal);
    return files;
}

static spare_checkout_t *find(const spare_checkouts_t *spares, const clone_t *clone)
{
    spare_checkout_t *spare = TAILQ_FIRST(&spares->all);
    while (spare && spare->files.clone != clone) {
        spare = TAILQ_NEXT(spare, link);
    }
    return spare;
}

/* What spares may still take of the disk. Negative if it is nearly full. */
static int64_t headroom_bytes(const spare_checkouts_t *spares)
{
    struct statvfs disk;
    if (statvfs(spares->yard->root, &disk) != 0) {
        return -1;
    }
    return (int64_t)(disk.f_bavail * disk.f_frsize) - settings_of(spares)->spare_min_free_mb * MIB;
}

/* Keeps the most recently used of those that fit. */
static void trim(spare_checkouts_t *spares)
{
    const settings_t *settings = settings_of(spares);
    int64_t count_left = settings->spare_checkouts;
    int64_t bytes_left = settings->spare_disk_mb * MIB;
    int64_t oldest_ms = clock_monotonic_ms() - settings->spare_idle_s * 1000;
    for (spare_checkout_t *spare = TAILQ_FIRST(&spares->all), *next = NULL; spare; spare = next) {
        next = TAILQ_NEXT(spare, link);
        if (count_left == 0 || spare->files.bytes > bytes_left || spare->used_ms < oldest_ms) {
            discard(spares, spare);
        } else {
            count_left--;
            bytes_left -= spare->files.bytes;
        }
    }
}

static bool is_kept(const spare_checkouts_t *spares, const char *folder)
{
    spare_checkout_t *spare = TAILQ_FIRST(&spares->all);
    while (spare && (spare->state == SPARE_WANTED || !text_equal(spare->files.folder, folder))) {
        spare = TAILQ_NEXT(spare, link);
    }
    return spare != NULL;
}

static void sweep(job_t *job)
{
    spare_checkouts_t *spares = job->request;
    const char *parent = disk_join(job, job->yard->root, "spares");
    if (!spares->has_litter || !job_ok(job)) {
        return;
    }
    spares->has_litter = false;
    entries_t folders = {0};
    if (disk_has(parent)) {
        folders = command_entries(
            job, TOOL(job, "find", parent, "-mindepth", "1", "-maxdepth", "1", "-print0"));
    }
    for (size_t i = 0; i < folders.count; i++) {
        if (spares->borrowers) {
            spares->has_litter = true;
        } else if (!is_kept(spares, folders.items[i])) {
            disk_remove_tree(job, folders.items[i]);
        }
    }
    spares->has_litter |= job->abandoned;
}

/* Here and in `seal`, a job that is ok still has its subject. */
static void write_files(job_t *job)
{
    spare_checkouts_t *spares = job->request;
    spare_files_t files = copy_files(job, spares->subject);
    if (!spare_files_estimate(job, &files)) {
        return;
    }
    spares->subject->files.bytes = files.bytes;
    trim(spares);
    sweep(job);
    if (job_ok(job) && files.bytes <= headroom_bytes(spares) && spare_files_write(job, &files) &&
        job_ok(job)) {
        spares->subject->state = SPARE_WRITTEN;
        spares->subject->written_ms = clock_monotonic_ms();
        spares->subject = NULL;
    }
}

static void seal(job_t *job)
{
    spare_checkouts_t *spares = job->request;
    spare_files_t files = copy_files(job, spares->subject);
    if (spare_files_seal(job, &files) && job_ok(job)) {
        spare_checkout_t *spare = spares->subject;
        spare->files.seal = arena_text(spare->arena, files.seal);
        spare->files.bytes = files.bytes;
        spare->state = SPARE_SEALED;
        spares->subject = NULL;
    }
}

/* A step that succeeded has let go of its subject. */
static void on_finished(job_t *job)
{
    spare_checkouts_t *spares = job->request;
    spare_checkout_t *unfinished = spares->subject;
    spares->job = NULL;
    spares->subject = NULL;
    if (unfinished && job->abandoned) {
        spares->has_litter = true;
    } else if (unfinished) {
        discard(spares, unfinished);
    }
}

static void begin(spare_checkouts_t *spares, job_fn *steps, spare_checkout_t *subject)
{
    arena_t *arena = arena_new();
    spares->subject = subject;
    spares->job = job_start(spares->yard, id_new(arena), NULL, steps, on_finished);
    spares->job->request = spares;
    arena_destroy(&arena);
}

void spare_checkouts_tend(spare_checkouts_t *spares, bool is_lull)
{
    bool is_short =
        (spares->has_litter || !TAILQ_EMPTY(&spares->all)) && headroom_bytes(spares) < 0;
    if (is_short) {
        spare_checkouts_discard(spares, NULL);
    }
    trim(spares);
    int sealed_count = 0;
    spare_checkout_t *due = NULL;
    for (spare_checkout_t *spare = TAILQ_FIRST(&spares->all); spare;
         spare = TAILQ_NEXT(spare, link)) {
        if (spare->state == SPARE_SEALED) {
            sealed_count++;
        } else if (!due && (spare->state == SPARE_WANTED ||
                            clock_monotonic_ms() - spare->written_ms >= SETTLING_MS)) {
            due = spare;
        }
    }
    metric_set(METRIC_SPARES, LABELS("checkout"), sealed_count);
    if (spares->job) {
        return;
    }
    if (is_lull && due) {
        begin(spares, due->state == SPARE_WANTED ? write_files : seal, due);
    } else if ((is_lull || is_short) && spares->has_litter) {
        begin(spares, sweep, NULL);
    }
}

void spare_checkouts_interrupt(spare_checkouts_t *spares)
{
    if (spares->job) {
        job_abandon(spares->job);
    }
}

bool spare_checkouts_use(checkout_t *checkout, const char *commit)
{
    job_t *job = checkout->job;
    spare_checkouts_t *spares = job->yard->spares;
    if (!job_ok(job) || settings_of(spares)->spare_checkouts == 0) {
        return false;
    }
    spare_checkout_t *spare = find(spares, checkout->clone);
    bool used = false;
    if (spare && spare->state == SPARE_SEALED) {
        spare_files_t files = copy_files(job, spare);
        discard(spares, spare);
        spares->borrowers++;
        used = spare_files_use(&files, checkout, commit);
        spares->borrowers--;
    }
    metric_count(METRIC_SPARE_REQUESTS, LABELS("checkout", used ? "hit" : "miss"));
    return used;
}

void spare_checkouts_note_use(const checkout_t *checkout)
{
    spare_checkouts_t *spares = checkout->job->yard->spares;
    if (settings_of(spares)->spare_checkouts == 0) {
        return;
    }
    spare_checkout_t *spare = find(spares, checkout->clone);
    if (spare) {
        TAILQ_REMOVE(&spares->all, spare, link);
    } else {
        arena_t *arena = arena_new();
        spare = ARENA_NEW(arena, spare_checkout_t);
        spare->arena = arena;
        spare->origin = spare_of_repository(arena, proto_copy(arena, checkout->plan->repository));
        spare->files = (spare_files_t){
            .clone = checkout->clone,
            .folder = arena_printf(arena, "%s/spares/%s", spares->yard->root, id_new(arena)),
            .commit = arena_text(arena, checkout->record->base_commit),
            .seal = "",
        };
    }
    spare->used_ms = clock_monotonic_ms();
    TAILQ_INSERT_HEAD(&spares->all, spare, link);
    trim(spares);
}

void spare_checkouts_describe(const spare_checkouts_t *spares, arena_t *arena, Renewal *renewal)
{
    for (spare_checkout_t *spare = TAILQ_FIRST(&spares->all); spare;
         spare = TAILQ_NEXT(spare, link)) {
        PROTO_PUSH(arena, renewal, spares, spare->origin);
    }
}

void spare_checkouts_discard(spare_checkouts_t *spares, const Spare *which)
{
    for (spare_checkout_t *spare = TAILQ_FIRST(&spares->all), *next = NULL; spare; spare = next) {
        next = TAILQ_NEXT(spare, link);
        if (!which || proto_equal(spare->origin, which)) {
            discard(spares, spare);
        }
    }
}

spare_checkouts_t *spare_checkouts_new(yard_t *yard)
{
    spare_checkouts_t *spares = memory_new(sizeof *spares);
    spares->yard = yard;
    spares->has_litter = true;
    TAILQ_INIT(&spares->all);
    return spares;
}

void spare_checkouts_destroy(spare_checkouts_t **spares)
{
    (*spares)->subject = NULL;
    spare_checkouts_discard(*spares, NULL);
    free(*spares);
    *spares = NULL;
}
