#include "services/launcher/git/contents.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "services/launcher/git/diagnosis.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/signed_in.h"

#include <string.h>

bool contents_fetch_large_files(const checkout_t *checkout, const char *commit)
{
    job_t *job = checkout->job;
    const place_t *clone = &checkout->clone->place;
    if (!checkout->plan->credential ||
        !GIT_ASK(job, clone, "config", "--get", "filter.lfs.smudge") ||
        !GIT_ASK(job, clone, "grep", "--quiet", "filter=lfs", commit, "--", "*.gitattributes")) {
        return job_ok(job);
    }
    outcome_t outcome = signed_in_run(job, checkout->clone, checkout->plan, clone,
                                      WORDS("lfs", "fetch", "origin", commit));
    return outcome.succeeded || command_fail(job, &outcome);
}

bool contents_write(const checkout_t *checkout, const place_t *place, const char *tree)
{
    job_t *job = checkout->job;
    const char *variables[] = {NULL, NULL};
    const char *users_git_dir = disk_join(job, checkout->clone->url, ".git");
    /* Git LFS looks for large files beside the alternates, and so finds unpushed ones. */
    if (checkout->clone->is_local && disk_has(disk_join(job, users_git_dir, "lfs"))) {
        variables[0] =
            arena_printf(job->arena, "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s/objects", users_git_dir);
    }
    place_t writing = *place;
    writing.variables = variables;
    return GIT(job, &writing, "read-tree", "--reset", "-u", tree) != NULL;
}

static void add_setting(job_t *job, entries_t *arguments, const char *setting)
{
    ARENA_PUSH(job->arena, arguments->items, arguments->count, "-c");
    ARENA_PUSH(job->arena, arguments->items, arguments->count, setting);
}

/* Settings that choose the submodules which the user's clone has populated, and take them from
 * there, unpushed commits included. */
static entries_t find_local_sources(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    outcome_t paths = git_run(
        job, &checkout->place,
        WORDS("config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"));
    entries_t entries = paths.succeeded ? command_entries(job, paths) : (entries_t){0};
    entries_t arguments = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const char *key = entries.items[i];
        const char *path = strstr(key, ".path\n");
        if (!path || strstr(path, "..") || strchr(key, '=')) {
            continue;
        }
        const char *source = disk_join(job, checkout->clone->url, path + strlen(".path\n"));
        if (disk_has(disk_join(job, source, ".git"))) {
            const char *section = arena_copy(job->arena, key, (size_t)(path - key));
            add_setting(job, &arguments, arena_printf(job->arena, "%s.active=true", section));
            add_setting(job, &arguments, arena_printf(job->arena, "%s.url=%s", section, source));
        }
    }
    return arguments;
}

/* A local clone of a remote has that remote's branches and pull requests, which anyone may write.
 */
static bool comes_from_network(const checkout_t *checkout)
{
    const char *url = text_or(clone_upstream(checkout->job, checkout->clone), checkout->clone->url);
    return url[strcspn(url, ":/")] == ':' && !text_starts_with(url, "file://");
}

static bool update_submodules(const checkout_t *checkout, entries_t arguments,
                              const char *const *command, const char *const *variables)
{
    job_t *job = checkout->job;
    for (; *command; command++) {
        ARENA_PUSH(job->arena, arguments.items, arguments.count, *command);
    }
    ARENA_PUSH(job->arena, arguments.items, arguments.count, NULL);
    place_t place = checkout->place;
    place.variables = variables;
    /* Submodules that are there already have a configuration that an agent may have written. */
    CheckoutPlan plan = *checkout->plan;
    plan.credential = disk_has(disk_join(job, place.git_dir, "modules")) ? NULL : plan.credential;
    outcome_t outcome = signed_in_run(job, checkout->clone, &plan, &place, arguments.items);
    return outcome.succeeded ||
           command_fail_as(job, &outcome, FAILURE_FACTS__CAUSE__SUBMODULE_FAILED,
                           diagnose_submodule(job->arena, outcome.messages, place.folder));
}

bool contents_add_submodules(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (!job_ok(job) || !disk_has(disk_join(job, checkout->place.folder, ".gitmodules"))) {
        return job_ok(job);
    }
    job_progress(job, "Checking out the submodules of %s", checkout->plan->repository->name);
    entries_t sources = checkout->clone->is_local ? find_local_sources(checkout) : (entries_t){0};
    if (sources.count) {
        /* These alone, since the others' addresses are the repository's to choose. */
        update_submodules(
            checkout, sources,
            WORDS("-c", "submodule.active=:(exclude)*", "submodule", "update", "--quiet"), NULL);
    }
    /* A repository from the network must not be able to name folders of this machine. */
    static const char *const NETWORK_ONLY[] = {"GIT_ALLOW_PROTOCOL=https:http:ssh:git", NULL};
    /* --init would write one branch's addresses to the configuration that all checkouts share. */
    return update_submodules(
        checkout, (entries_t){0},
        WORDS("-c", "submodule.active=.", "submodule", "update", "--quiet", "--recursive"),
        comes_from_network(checkout) ? NETWORK_ONLY : NULL);
}

/* As input for git. Only the user's repository knows what it ignores or leaves out. */
static void list_edited_paths(const checkout_t *checkout, place_t *reader)
{
    static const size_t STATUS_COLUMNS = 3;
    job_t *job = checkout->job;
    const char *large_files =
        arena_printf(job->arena, "lfs.storage=%s/lfs", checkout->clone->place.git_dir);
    entries_t edits = GIT_LIST(job, &(place_t){.folder = checkout->clone->url}, "-c", large_files,
                               "status", "--porcelain", "-z", "--no-renames",
                               "--untracked-files=all", "--ignore-submodules=all");
    buffer_t paths = {0};
    for (size_t i = 0; i < edits.count; i++) {
        const char *path = edits.items[i] + STATUS_COLUMNS;
        buffer_append(&paths, path, strlen(path) + 1);
    }
    reader->input_size = paths.size;
    reader->input = buffer_finish(&paths, job->arena);
}

bool contents_add_local_edits(const checkout_t *checkout, const char *edited_commit)
{
    job_t *job = checkout->job;
    /* The user's files, read with our index and into our objects: nothing is written there. */
    place_t scratch = checkout_scratch_place(checkout);
    place_t reader = scratch;
    reader.folder = checkout->clone->url;
    list_edited_paths(checkout, &reader);
    GIT(job, &scratch, "read-tree", edited_commit);
    GIT(job, &reader, "update-index", "--add", "--remove", "--replace", "-z", "--stdin");
    const char *edited_tree = GIT(job, &scratch, "write-tree");
    disk_remove_file(job, scratch.index);
    /* From another base, this refuses edits to files that differ between the two. */
    GIT(job, &checkout->place, "read-tree", "-m", "-u", edited_commit, edited_tree);
    return GIT(job, &checkout->place, "read-tree", "--reset", "HEAD") != NULL;
}
