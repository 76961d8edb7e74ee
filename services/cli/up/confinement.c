#include "services/cli/up/confinement.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "services/cli/data_folder.h"
#include "services/cli/up/files.h"
#include "services/cli/up/spawn.h"
#include "services/cli/up/user_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#define SSH_INCLUDES "/etc/ssh/ssh_config.d"

static Problem *cover_secrets(arena_t *arena, const home_t *home)
{
    const char *const folders[] = {home->credentials, home_file(arena, home, HOME_PRIVATE),
                                   home_file(arena, home, HOME_LOGS)};
    /* Whoever can write the url file is sent the token by the operator's next command. */
    static const char *const FILES[] = {DATA_FILE_TOKEN, DATA_FILE_URL};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *path = folders[i];
        if (mount("hidden", path, "tmpfs", MS_RDONLY, "mode=0") != 0 && errno != ENOENT) {
            return system_problem(arena, "could not hide \"%s\"", path);
        }
    }
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        const char *path = home_file(arena, home, FILES[i]);
        if (mount("/dev/null", path, NULL, MS_BIND, NULL) != 0 && errno != ENOENT) {
            return system_problem(arena, "could not hide \"%s\"", path);
        }
    }
    return NULL;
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

Problem *confinement_enter(arena_t *arena, const home_t *home)
{
    Problem *problem = user_namespace_enter(arena);
    if (problem) {
        return problem;
    }
    /* A working folder under a cover would be a way in. */
    if (chdir("/") != 0 || unshare(CLONE_NEWNS) != 0) {
        return system_problem(arena, "could not make a mount namespace");
    }
    problem = cover_secrets(arena, home);
    if (!problem) {
        problem = adopt_ssh_includes(arena);
    }
    /* The first namespace owns the covers; from a second one, not even root can lift them. */
    return problem ? problem : user_namespace_enter(arena);
}

static int try_confinement(arena_t *arena, const void *home)
{
    const Problem *problem = confinement_enter(arena, home);
    if (problem) {
        log_warning("agents are not confined, and can reach the operator's token and the database: "
                    "%s. See \"Confinement\" in docs/running.md.",
                    problem->detail);
    }
    return problem ? EXIT_FAILURE : EXIT_SUCCESS;
}

bool confinement_available(const home_t *home)
{
    return spawn_run(&(spawn_t){.main = try_confinement, .context = home, .orphan_signal = SIGKILL},
                     -1);
}
