#include "services/launcher/git/bundles.h"

#include "common/base/buffer.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "services/launcher/git/work.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 1024 * 1024,
    MAX_BUNDLES = 64,
    MAX_HAVES = 1000,
    UNREAD_EXPIRY_MS = 5 * 60 * 1000,
    READ_EXPIRY_MS = 30 * 1000, /* time to ask for the last piece again */
};

/* The file has no name, so a crash leaves nothing behind. */
typedef struct {
    arena_t *arena; /* NULL if the slot is free */
    const char *task_id;
    BundlePiece *facts; /* without data */
    int file;
    alarm_t *expiry;
    int64_t last_use;
} bundle_t;

struct bundles {
    struct event_base *loop;
    int64_t uses;
    bundle_t slots[MAX_BUNDLES];
};

static void release(void *context)
{
    bundle_t *bundle = context;
    if (bundle->arena) {
        close(bundle->file);
        alarm_destroy(&bundle->expiry);
        arena_destroy(&bundle->arena);
        bundle->last_use = 0;
    }
}

bundles_t *bundles_new(struct event_base *loop)
{
    bundles_t *bundles = memory_new(sizeof *bundles);
    bundles->loop = loop;
    return bundles;
}

void bundles_destroy(bundles_t **bundles)
{
    for (size_t i = 0; *bundles && i < MAX_BUNDLES; i++) {
        release(&(*bundles)->slots[i]);
    }
    free(*bundles);
    *bundles = NULL;
}

/* When every slot is taken, the bundle that was read longest ago makes way. */
static bundle_t *keep(job_t *job, const BundlePiece *facts, int file)
{
    bundles_t *bundles = job->yard->bundles;
    bundle_t *bundle = &bundles->slots[0];
    for (size_t i = 1; i < MAX_BUNDLES; i++) {
        if (bundles->slots[i].last_use < bundle->last_use) {
            bundle = &bundles->slots[i];
        }
    }
    release(bundle);
    bundle->arena = arena_new();
    bundle->task_id = arena_text(bundle->arena, job->task_id);
    bundle->facts = proto_copy(bundle->arena, facts);
    bundle->file = file;
    bundle->expiry = alarm_new(bundles->loop, release, bundle);
    return bundle;
}

static void read_piece(job_t *job, bundle_t *bundle, int64_t offset, BundlePiece *piece)
{
    *piece = *(BundlePiece *)proto_copy(job->arena, bundle->facts);
    int64_t left = piece->size - offset;
    piece->data.len = left < PIECE_BYTES ? (size_t)left : PIECE_BYTES;
    piece->data.data = arena_alloc(job->arena, piece->data.len);
    if (pread(bundle->file, piece->data.data, piece->data.len, offset) < (ssize_t)piece->data.len) {
        job_fail_on_disk(job, "a bundle");
    }
    bundle->last_use = ++job->yard->bundles->uses;
    alarm_after(bundle->expiry, left > PIECE_BYTES ? UNREAD_EXPIRY_MS : READ_EXPIRY_MS);
}

static Problem *answer_later_piece(job_t *job, const BundleRequest *request, BundlePiece *piece)
{
    for (size_t i = 0; i < MAX_BUNDLES; i++) {
        bundle_t *bundle = &job->yard->bundles->slots[i];
        if (!bundle->arena || !text_equal(bundle->facts->bundle, request->bundle) ||
            !text_equal(bundle->task_id, job->task_id)) {
            continue;
        }
        if (request->offset < 0 || request->offset >= bundle->facts->size) {
            return problem_invalid(job->arena, "offset", "offset is outside the bundle");
        }
        read_piece(job, bundle, request->offset, piece);
        return NULL;
    }
    return problem_with_hint(problem_not_found(job->arena, "bundle", "bundle", request->bundle),
                             "Bundles expire. Ask without `bundle` to make a new one.");
}

/* The clone, with the wanted history as its input: that of `ref`, less what the caller has. */
static place_t history_input(const checkout_t *checkout, const char *ref,
                             const BundleRequest *request)
{
    buffer_t lines = {0};
    buffer_printf(&lines, "%s\n", ref);
    for (size_t i = 0; i < request->n_have; i++) {
        buffer_printf(&lines, "^%s\n", request->have[i]);
    }
    place_t place = checkout->clone->place;
    place.input_size = lines.size;
    place.input = buffer_finish(&lines, checkout->job->arena);
    return place;
}

static void make_bundle(const checkout_t *checkout, const BundleRequest *request,
                        BundlePiece *piece)
{
    job_t *job = checkout->job;
    work_t work = work_find(checkout, false);
    piece->branch = checkout->record->row->branch;
    piece->commit = work.commit;
    piece->has_uncommitted = work.has_uncommitted;
    /* A bundle carries only refs. */
    const char *ref = arena_printf(job->arena, "refs/slipway/work/%s", checkout->key);
    GIT(job, &checkout->clone->place, "update-ref", ref, piece->commit);
    place_t place = history_input(checkout, ref, request);
    if (text_empty(GIT(job, &place, "rev-list", "-1", "--ignore-missing", "--stdin"))) {
        return;
    }
    char *path = arena_printf(job->arena, "%s/bundle-XXXXXX", job->yard->root);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0) {
        job_fail_on_disk(job, path);
        return;
    }
    unlink(path);
    place.output = &file;
    if (!GIT(job, &place, "bundle", "create", "--quiet", "-", "--ignore-missing", "--stdin")) {
        close(file);
        return;
    }
    piece->bundle = id_new(job->arena);
    piece->size = lseek(file, 0, SEEK_END);
    read_piece(job, keep(job, piece, file), 0, piece);
}

static Problem *check_request(job_t *job, const BundleRequest *request)
{
    if (request->offset) {
        return problem_invalid(job->arena, "offset", "an offset needs the bundle that it is in");
    }
    if (request->n_have > MAX_HAVES) {
        return problem_invalid(job->arena, "have", "at most %d commits can be named", MAX_HAVES);
    }
    for (size_t i = 0; i < request->n_have; i++) {
        if (!name_is_object(request->have[i])) {
            return problem_invalid(job->arena, arena_printf(job->arena, "have[%zu]", i),
                                   "\"%s\" is not the full name of a commit", request->have[i]);
        }
    }
    return NULL;
}

Problem *bundles_answer(job_t *job, const BundleRequest *request, BundlePiece *piece)
{
    if (!text_empty(request->bundle)) {
        return answer_later_piece(job, request, piece);
    }
    Problem *problem = check_request(job, request);
    const checkout_t *checkout =
        problem ? NULL : work_choose_checkout(job, request->task_repository_id, &problem);
    if (checkout) {
        make_bundle(checkout, request, piece);
    }
    return problem;
}
