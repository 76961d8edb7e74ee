#include "services/cli/up/user_namespace.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "services/cli/up/files.h"
#include "services/cli/up/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool write_setting(arena_t *arena, int process_folder, const char *name, const char *text)
{
    return file_write(arena_printf(arena, "/proc/self/fd/%d/%s", process_folder, name), 0, text);
}

/* Only a process that stays outside may map more than one id, so a short-lived child does it. */
static Problem *enter(arena_t *arena, const char *users, const char *groups)
{
    int self = open("/proc/self", O_PATH | O_CLOEXEC);
    int entered[2];
    pid_t mapper = self >= 0 && pipe2(entered, O_CLOEXEC) == 0 ? fork() : -1;
    if (mapper < 0) {
        return system_problem(arena, "could not prepare a user namespace");
    }
    if (mapper == 0) {
        char nothing = 0;
        close(entered[1]);
        bool mapped = read(entered[0], &nothing, 1) == 0 &&
                      (geteuid() == 0 || write_setting(arena, self, "setgroups", "deny")) &&
                      write_setting(arena, self, "uid_map", users) &&
                      write_setting(arena, self, "gid_map", groups);
        _exit(mapped ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    Problem *problem = unshare(CLONE_NEWUSER) == 0
                           ? NULL
                           : system_problem(arena, "could not make a user namespace");
    close(entered[0]);
    close(entered[1]);
    close(self);
    if (!spawn_wait(mapper) && !problem) {
        errno = EPERM;
        problem = system_problem(arena, "could not map ids into a user namespace");
    }
    return problem;
}

/* Each range of the present namespace, mapped to itself. A line is: first id, outer id, count. */
static const char *whole_map(arena_t *arena, const char *path)
{
    buffer_t map = {0};
    char *rest = arena_text(arena, text_or(file_read(arena, path), ""));
    for (char *line = strsep(&rest, "\n"); !text_empty(line); line = strsep(&rest, "\n")) {
        buffer_printf(&map, "%1$lu %1$lu%2$s\n", strtoul(line, NULL, 10), strrchr(line, ' '));
    }
    return buffer_finish(&map, arena);
}

Problem *user_namespace_enter(arena_t *arena)
{
    if (geteuid() != 0) {
        return user_namespace_enter_as(arena, geteuid(), getegid());
    }
    return enter(arena, whole_map(arena, "/proc/self/uid_map"),
                 whole_map(arena, "/proc/self/gid_map"));
}

Problem *user_namespace_enter_as(arena_t *arena, uid_t user, gid_t group)
{
    return enter(arena, arena_printf(arena, "%u %u 1\n", user, geteuid()),
                 arena_printf(arena, "%u %u 1\n", group, getegid()));
}
