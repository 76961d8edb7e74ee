#include "services/launcher/git/clone.h"

#include "common/api/storm.h"
#include "common/base/text.h"
#include "common/service/table.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/names.h"
#include "services/launcher/git/synthetic.h"

const char *clone_name(job_t *job, const Repository *repository)
{
    const char *identity = arena_printf(job->arena, "%s %s", repository->id, repository->url);
    const char *digest = name_digest(job->arena, identity);
    return storm_synthetic_files(repository->url)
               ? arena_printf(job->arena, STORM_CLONE_FORMAT, repository->workspace_id, digest)
               : digest;
}

bool clone_exists(const clone_t *clone)
{
    return disk_has(clone->place.git_dir);
}

/* A launcher that was killed leaves the locks of its git processes and agents. All of those are
 * dead, and no new one uses the clone before it has been opened. */
static void sweep_locks(job_t *job, clone_t *clone)
{
    gate_enter(&clone->writing, 1, job->fiber);
    if (!clone->swept && clone_exists(clone)) {
        TOOL(job, "find", clone->place.git_dir, "-name", "[0-9a-f][0-9a-f]", "-path", "*/objects/*",
             "-prune", "-o", "-type", "f", "-name", "*.lock", "-exec", "rm", "-f", "{}", "+");
    }
    clone->swept |= job_ok(job);
    gate_leave(&clone->writing);
}

clone_t *clone_open(job_t *job, const char *name, const char *url)
{
    yard_t *yard = job->yard;
    clone_t *clone = zhashx_lookup(yard->clones, name);
    if (!clone) {
        arena_t *arena = arena_new();
        clone = ARENA_NEW(arena, clone_t);
        clone->arena = arena;
        clone->name = arena_text(arena, name);
        clone->url = arena_text(arena, url);
        clone->place.folder = yard->root;
        clone->place.git_dir = arena_printf(arena, "%s/clones/%s.git", yard->root, name);
        clone->listing.arena = arena_new();
        clone->failed_fetch.arena = arena_new();
        zhashx_insert(yard->clones, name, clone);
    }
    clone->is_local = url[0] == '/' && disk_has(disk_join(job, url, ".git"));
    if (!clone->swept) {
        sweep_locks(job, clone);
    }
    return clone;
}

void clone_destroy_all(yard_t *yard)
{
    for (clone_t *clone = zhashx_first(yard->clones); clone; clone = zhashx_next(yard->clones)) {
        arena_destroy(&clone->listing.arena);
        arena_destroy(&clone->failed_fetch.arena);
        arena_t *arena = clone->arena;
        arena_destroy(&arena);
    }
    zhashx_purge(yard->clones);
}

const char *clone_upstream(job_t *job, const clone_t *clone)
{
    if (!clone->is_local) {
        return NULL;
    }
    return GIT_ASK(job, &(place_t){.folder = clone->url}, "config", "--get", "remote.origin.url");
}

/* Agents commit as the user does. Without any identity, git would refuse their commits. */
static void set_identity(job_t *job, const clone_t *clone, const place_t *draft, const char *key,
                         const char *fallback)
{
    const char *general = GIT_ASK(job, draft, "config", "--get", key);
    const char *wanted = general;
    if (clone->is_local) {
        wanted = GIT_ASK(job, &(place_t){.folder = clone->url}, "config", "--get", key);
    }
    wanted = text_or(wanted, text_or(general, fallback));
    if (!text_equal(wanted, general)) {
        GIT(job, draft, "config", "--", key, wanted);
    }
}

bool clone_create(job_t *job, clone_t *clone, const char *commit)
{
    place_t draft = clone->place;
    draft.git_dir = arena_printf(job->arena, "%s.new", clone->place.git_dir);
    /* Worktrees are registered as files, which other ref formats would not read. */
    draft.variables = WORDS("GIT_DEFAULT_REF_FORMAT=files");
    const char *format = strlen(commit) == SHA256_DIGITS ? "sha256" : "sha1";
    const char *origin = text_or(clone_upstream(job, clone), clone->url);

    disk_make_folder(job, disk_join(job, job->yard->root, "clones"));
    disk_remove_tree(job, draft.git_dir);
    GIT(job, &draft, "init", "--quiet", "--bare", "--template=", "--object-format", format);
    GIT(job, &draft, "remote", "add", "--", "origin", origin);
    GIT(job, &draft, "config", "submodule.active", ".");
    set_identity(job, clone, &draft, "user.name", "Slipway agent");
    set_identity(job, clone, &draft, "user.email", "agent@slipway.invalid");
    return disk_rename(job, draft.git_dir, clone->place.git_dir);
}
