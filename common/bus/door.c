#include "common/bus/door.h"

#include "common/base/log.h"
#include "common/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char SOCKET_SUFFIX[] = ".socket";

struct door {
    DIR *folder;
    int claim;
};

door_t *door_open(const char *bus_dir, bus_door_t which)
{
    static const char *const FOLDERS[] = {
        [BUS_DOOR_COMMANDS] = "commands",
        [BUS_DOOR_LAUNCHERS] = "launchers",
        [BUS_DOOR_PROJECTIONS] = "projections",
    };
    arena_t *arena = arena_new();
    const char *path = arena_printf(arena, "%s/%s", bus_dir, FOLDERS[which]);
    mkdir(bus_dir, 0700);
    mkdir(path, 0700);
    door_t *door = memory_new(sizeof *door);
    door->claim = -1;
    door->folder = opendir(path);
    if (!door->folder) {
        log_error("cannot use the bus folder \"%s\": %s", path, strerror(errno));
        exit(EXIT_FAILURE);
    }
    arena_destroy(&arena);
    return door;
}

void door_close(door_t **door)
{
    if (*door) {
        closedir((*door)->folder);
        if ((*door)->claim >= 0) {
            close((*door)->claim);
        }
        free(*door);
        *door = NULL;
    }
}

/* The locked descriptor, or -1 if a live listener has the name. */
static int lock_name(const door_t *door, arena_t *arena, const char *name)
{
    int lock = openat(dirfd(door->folder), arena_printf(arena, "%s.lock", name),
                      O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0) {
        close(lock);
        return -1;
    }
    return lock;
}

bool door_claim(door_t *door, const char *name)
{
    arena_t *arena = arena_new();
    int folder = dirfd(door->folder);
    /* One listener at a time, or a clean-up could hold the name that another is claiming. */
    flock(folder, LOCK_EX);
    size_t count = 0;
    const char **names = door_listeners(door, arena, &count);
    for (size_t i = 0; i < count; i++) {
        int abandoned = lock_name(door, arena, names[i]);
        if (abandoned >= 0) {
            unlinkat(folder, arena_printf(arena, "%s%s", names[i], SOCKET_SUFFIX), 0);
            unlinkat(folder, arena_printf(arena, "%s.lock", names[i]), 0);
            close(abandoned);
        }
    }
    door->claim = lock_name(door, arena, name);
    flock(folder, LOCK_UN);
    arena_destroy(&arena);
    return door->claim >= 0;
}

const char *door_endpoint(const door_t *door, arena_t *arena, const char *name)
{
    /* A socket's path is limited to 107 bytes, and this one is short wherever the folder is. */
    return arena_printf(arena, "ipc:///proc/self/fd/%d/%s%s", dirfd(door->folder), name,
                        SOCKET_SUFFIX);
}

const char **door_listeners(const door_t *door, arena_t *arena, size_t *count)
{
    const char **names = NULL;
    *count = 0;
    rewinddir(door->folder);
    for (const struct dirent *entry; (entry = readdir(door->folder));) {
        if (text_ends_with(entry->d_name, SOCKET_SUFFIX)) {
            size_t size = strlen(entry->d_name) - strlen(SOCKET_SUFFIX);
            ARENA_PUSH(arena, names, *count, arena_copy(arena, entry->d_name, size));
        }
    }
    return names;
}
