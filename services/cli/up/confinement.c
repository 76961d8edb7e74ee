#include "services/cli/up/confinement.h"

#include "common/base/log.h"
#include "common/base/settings.h"
#include "common/base/text.h"
#include "services/cli/data_folder.h"
#include "services/cli/up/files.h"
#include "services/cli/up/spawn.h"
#include "services/cli/up/user_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define SSH_INCLUDES "/etc/ssh/ssh_config.d"

/* An agent can rename a folder above a secret and end its launcher. So the next launcher checks
 * that each path still leads to what it did at the start. */
typedef struct {
    const char *path;
    bool existed;
    struct stat identity;
} secret_t;

struct confinement {
    secret_t *secrets; /* each before any folder that holds it */
    size_t count;
};

static void add_secret(arena_t *arena, confinement_t *confinement, const char *path)
{
    for (size_t i = 0; i < confinement->count; i++) {
        if (text_equal(confinement->secrets[i].path, path)) {
            return;
        }
    }
    secret_t secret = {.path = path};
    secret.existed = stat(path, &secret.identity) == 0;
    ARENA_PUSH(arena, confinement->secrets, confinement->count, secret);
}

/* The files that settings were read from, as with SLIPWAY_DATABASE_URL_FILE. */
static void add_setting_files(arena_t *arena, confinement_t *confinement)
{
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        const char *given =
            getenv(arena_printf(arena, "%s_FILE", setting_variable(arena, setting)));
        char path[PATH_MAX];
        struct stat status;
        if (given && realpath(given, path) && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            add_secret(arena, confinement, arena_text(arena, path));
        }
    }
}

/* Through a descriptor, so that what was checked is what is covered. */
static bool mount_cover(arena_t *arena, int descriptor, const struct stat *status)
{
    const char *path = arena_printf(arena, "/proc/self/fd/%d", descriptor);
    return S_ISDIR(status->st_mode) ? mount("hidden", path, "tmpfs", MS_RDONLY, "mode=0") == 0
                                    : mount("/dev/null", path, NULL, MS_BIND, NULL) == 0;
}

static Problem *cover(arena_t *arena, const secret_t *secret)
{
    int descriptor = open(secret->path, O_PATH | O_CLOEXEC);
    struct stat status = {0};
    bool exists = descriptor >= 0 && fstat(descriptor, &status) == 0;
    bool is_same =
        status.st_dev == secret->identity.st_dev && status.st_ino == secret->identity.st_ino;
    Problem *problem = NULL;
    if (secret->existed && !is_same) {
        problem = problem_new(arena, 409, "secret_moved",
                              "\"%s\" was moved or replaced, so it cannot be hidden from agents: "
                              "no launcher starts until it is back, or `slipway up` is restarted",
                              secret->path);
    } else if (exists && !mount_cover(arena, descriptor, &status)) {
        problem = system_problem(arena, "could not hide \"%s\"", secret->path);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return problem;
}

/* In an ordinary user's namespace root's files seem to be nobody's, and ssh refuses to run with an
 * included file of such an owner. Copies that belong to the user satisfy it. */
static Problem *adopt_ssh_includes(arena_t *arena)
{
    glob_t found = {0};
    if (geteuid() == 0 || glob(SSH_INCLUDES "/*", 0, NULL, &found) != 0) {
        return NULL;
    }
    const char **contents = ARENA_ARRAY(arena, const char *, found.gl_pathc);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        contents[i] = file_read(arena, found.gl_pathv[i]);
    }
    bool copied = mount("copies", SSH_INCLUDES, "tmpfs", 0, "mode=700") == 0;
    for (size_t i = 0; i < found.gl_pathc && copied; i++) {
        copied = !contents[i] || file_write(found.gl_pathv[i], O_CREAT, contents[i]);
    }
    Problem *problem = copied ? NULL : system_problem(arena, "could not copy " SSH_INCLUDES);
    globfree(&found);
    return problem;
}

Problem *confinement_enter(arena_t *arena, const confinement_t *confinement)
{
    Problem *problem = user_namespace_enter(arena);
    if (problem) {
        return problem;
    }
    /* A working folder under a cover would be a way in. */
    if (chdir("/") != 0 || unshare(CLONE_NEWNS | CLONE_NEWIPC) != 0) {
        return system_problem(arena, "could not make a mount namespace");
    }
    for (size_t i = 0; i < confinement->count && !problem; i++) {
        problem = cover(arena, &confinement->secrets[i]);
    }
    if (!problem) {
        problem = adopt_ssh_includes(arena);
    }
    /* The first namespace owns the covers; from a second one, not even root can lift them. */
    return problem ? problem : user_namespace_enter(arena);
}

static int try_confinement(arena_t *arena, const void *confinement)
{
    const Problem *problem = confinement_enter(arena, confinement);
    if (problem) {
        log_warning("agents are not confined, and can reach the operator's token and the database: "
                    "%s. See \"Confinement\" in docs/security.md.",
                    problem->detail);
    }
    return problem ? EXIT_FAILURE : EXIT_SUCCESS;
}

const confinement_t *confinement_prepare(arena_t *arena, const home_t *home)
{
    /* Whoever can write the url file is sent the token by the operator's next command. */
    static const char *const NAMES[] = {HOME_PRIVATE, HOME_LOGS, DATA_FILE_TOKEN, DATA_FILE_URL};
    confinement_t *confinement = ARENA_NEW(arena, confinement_t);
    add_setting_files(arena, confinement);
    add_secret(arena, confinement, home->credentials);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        add_secret(arena, confinement, home_file(arena, home, NAMES[i]));
    }
    spawn_t trial = {.main = try_confinement, .context = confinement, .orphan_signal = SIGKILL};
    return spawn_run(&trial, -1) ? confinement : NULL;
}
