#include "services/launcher/git/signed_in.h"

#include "common/api/git_names.h"
#include "common/base/id.h"
#include "common/base/text.h"
#include "common/failure/redact.h"
#include "services/launcher/git/disk.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SIGNED_IN_FOLDER "signed-in"
#define SYSTEM_SSH_SETTINGS "/etc/ssh/ssh_config"

/* Moves the secret from standard input, which git's children would share, to a descriptor that they
 * can open by name. The name is the only way for ssh, which closes what it inherits. */
static const char *const WRAPPER[] = {
    "sh", "-c", "exec 9<&0 </dev/null; export SLIPWAY_SECRET_AT=/proc/$$/fd/9; exec \"$@\"", "sh",
    NULL};

static const char *const SHARED_WITH_CLONE[] = {"objects", "refs", "packed-refs", "shallow"};

/* A crash leaves it behind, with a few links and no secret in it. */
static const char *make_room(job_t *job, const clone_t *clone, const CheckoutPlan *plan)
{
    const char *git_dir = clone->place.git_dir;
    const char *rooms = disk_join(job, job->yard->root, SIGNED_IN_FOLDER);
    const char *room = disk_join(job, rooms, id_new(job->arena));
    disk_make_folder(job, rooms);
    disk_make_folder(job, room);
    for (size_t i = 0; i < COUNT_OF(SHARED_WITH_CLONE) && job_ok(job); i++) {
        const char *link = disk_join(job, room, SHARED_WITH_CLONE[i]);
        if (symlink(disk_join(job, git_dir, SHARED_WITH_CLONE[i]), link) != 0) {
            job_fail_on_disk(job, link);
        }
    }
    const char *theirs = (const char *)disk_read(job, disk_join(job, git_dir, "config")).data;
    bool is_sha256 = theirs && strstr(theirs, "objectformat = sha256");
    disk_write_line(job, disk_join(job, room, "HEAD"), "ref: refs/heads/none");
    disk_write_line(job, disk_join(job, room, "config"),
                    is_sha256 ? "[core]\nrepositoryformatversion = 1\n"
                                "[extensions]\nobjectformat = sha256"
                              : "[core]\nrepositoryformatversion = 0");
    if (!text_empty(plan->credential->known_hosts)) {
        disk_write_line(job, disk_join(job, room, GIT_KNOWN_HOSTS), plan->credential->known_hosts);
    }
    return room;
}

static void add_all(job_t *job, entries_t *list, const char *const *words)
{
    for (; words && *words; words++) {
        ARENA_PUSH(job->arena, list->items, list->count, *words);
    }
}

static const char *const *finish(job_t *job, entries_t *list)
{
    ARENA_PUSH(job->arena, list->items, list->count, NULL);
    return list->items;
}

static const char *const *arguments_for(job_t *job, const clone_t *clone, const CheckoutPlan *plan,
                                        const char *const *arguments)
{
    arena_t *arena = job->arena;
    entries_t all = {0};
    add_all(job, &all,
            WORDS("-c", "credential.helper=",
                  /* Otherwise git runs in each repository that objects/info/alternates names. */
                  "-c", "core.alternateRefsCommand=true",
                  /* For submodules with relative addresses, and for Git LFS. */
                  "-c", arena_printf(arena, "remote.origin.url=%s", plan->repository->url), "-c",
                  arena_printf(arena, "lfs.storage=%s/lfs", clone->place.git_dir)));
    if (!text_empty(plan->credential->token)) {
        /* git asks this helper for that scheme, host and port alone, after a redirect too. */
        git_remote_t remote = git_remote(arena, plan->repository->url);
        add_all(job, &all,
                WORDS("-c", arena_printf(arena,
                                         "credential.%s://%s.helper=!answer() { test \"$1\" != get "
                                         "|| cat \"$SLIPWAY_SECRET_AT\"; }; answer",
                                         remote.scheme, remote.host)));
    }
    add_all(job, &all, arguments);
    return finish(job, &all);
}

static const char *ssh_variable(job_t *job, const Credential *credential)
{
    return arena_printf(
        job->arena,
        "GIT_SSH_COMMAND=ssh -F %s %s -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes "
        "-o ControlPath=none -o StrictHostKeyChecking=yes -o UpdateHostKeys=no "
        "-o \"UserKnownHostsFile=\\\"$SLIPWAY_KNOWN_HOSTS\\\"\"",
        access(SYSTEM_SSH_SETTINGS, R_OK) == 0 ? SYSTEM_SSH_SETTINGS : "/dev/null",
        text_empty(credential->ssh_key) ? "-o IdentityFile=none" : "-i \"$SLIPWAY_SECRET_AT\"");
}

static const char *const *variables_for(job_t *job, const Credential *credential,
                                        const place_t *place, const char *room)
{
    entries_t all = {0};
    /* git and libcurl read several files under HOME. A local address would run local hooks. */
    add_all(job, &all,
            WORDS("HOME=/nonexistent", "XDG_CONFIG_HOME=/nonexistent",
                  "GIT_CONFIG_GLOBAL=/dev/null", "GIT_ALLOW_PROTOCOL=https:http:ssh:git",
                  "GIT_SSH_VARIANT=ssh", ssh_variable(job, credential),
                  arena_printf(job->arena, "SLIPWAY_KNOWN_HOSTS=%s/" GIT_KNOWN_HOSTS, room)));
    if (place->has_files) {
        add_all(job, &all, WORDS(arena_printf(job->arena, "GIT_COMMON_DIR=%s", room)));
    }
    return finish(job, &all);
}

/* What ssh or git's credential helper reads. */
static const char *secret_of(job_t *job, const CheckoutPlan *plan)
{
    const Credential *credential = plan->credential;
    if (text_empty(credential->token)) {
        return credential->ssh_key;
    }
    /* GitHub, GitLab and Gitea take a token with any user name. */
    const char *user =
        text_or(git_remote(job->arena, plan->repository->url).user, "x-access-token");
    return arena_printf(job->arena, "username=%s\npassword=%s\n", text_or(credential->user, user),
                        credential->token);
}

/* Even a job that has failed or been abandoned clears up. */
static void remove_room(job_t *job, const char *room)
{
    static const char *const OWN[] = {"HEAD", "config", GIT_KNOWN_HOSTS};
    for (size_t i = 0; i < COUNT_OF(SHARED_WITH_CLONE); i++) {
        unlink(disk_join(job, room, SHARED_WITH_CLONE[i]));
    }
    for (size_t i = 0; i < COUNT_OF(OWN); i++) {
        unlink(disk_join(job, room, OWN[i]));
    }
    if (rmdir(room) != 0) {
        disk_remove_tree(job, room);
    }
}

outcome_t signed_in_run(job_t *job, const clone_t *clone, const CheckoutPlan *plan,
                        const place_t *place, const char *const *arguments)
{
    place_t own = *place;
    own.remote = true;
    const Credential *credential = plan->credential;
    if (credential && credential->fault) {
        job_fail(job, credential->fault, credential->name, "");
    }
    if (!credential || !job_ok(job)) {
        return git_run(job, &own, arguments);
    }
    /* From now on no core file is written, and agents cannot read the launcher's memory. */
    prctl(PR_SET_DUMPABLE, 0);

    const char *room = make_room(job, clone, plan);
    own.git_dir = place->has_files ? place->git_dir : room;
    own.variables = variables_for(job, credential, place, room);
    own.wrapper = WRAPPER;
    own.input = secret_of(job, plan);
    own.input_size = strlen(own.input);
    outcome_t outcome = git_run(job, &own, arguments_for(job, clone, plan, arguments));
    remove_room(job, room);
    /* A server can say anything, the secret included. */
    outcome.messages = redact(job->arena, outcome.messages, &credential->token, 1);
    outcome.credential_name = credential->name;
    return outcome;
}
