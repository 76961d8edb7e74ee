#include "services/cli/data_folder.h"

#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 32 * 1024
};

const char *data_folder_default(arena_t *arena)
{
    /* The XDG specification says to ignore a relative path. */
    const char *data_home = getenv("XDG_DATA_HOME");
    if (text_starts_with(data_home, "/")) {
        return arena_printf(arena, "%s/slipway", data_home);
    }
    const char *home = getenv("HOME");
    if (text_empty(home)) {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : NULL;
    }
    return text_empty(home) ? NULL : arena_printf(arena, "%s/.local/share/slipway", home);
}

static const char *named_folder(const char *flag)
{
    const char *folder = text_or(flag, getenv("SLIPWAY_DATA_DIR"));
    return text_empty(folder) ? NULL : folder;
}

const char *data_folder_choose(arena_t *arena, const char *flag)
{
    return text_or(named_folder(flag), data_folder_default(arena));
}

static int open_lock(arena_t *arena, const char *folder, int flags)
{
    return open(arena_printf(arena, "%s/lock", folder), flags | O_CLOEXEC, 0600);
}

int data_folder_lock(arena_t *arena, const char *folder)
{
    int descriptor = open_lock(arena, folder, O_RDWR | O_CREAT);
    struct flock lock = {.l_type = F_WRLCK};
    if (descriptor >= 0 && fcntl(descriptor, F_OFD_SETLK, &lock) != 0) {
        int cause = errno;
        close(descriptor);
        errno = cause;
        return -1;
    }
    return descriptor;
}

/* The url file cannot tell: a killed instance leaves it, and anyone may take its port. */
static bool in_use(arena_t *arena, const char *folder)
{
    int descriptor = open_lock(arena, folder, O_RDONLY);
    if (descriptor < 0) {
        return false;
    }
    struct flock lock = {.l_type = F_RDLCK};
    bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

const char *data_folder_find_running(arena_t *arena, const char *flag)
{
    const char *folder = data_folder_choose(arena, flag);
    if (!folder || in_use(arena, folder)) {
        return folder;
    }
    const char *current = arena_printf(arena, "%s/" DATA_LINK_CURRENT, folder);
    return !named_folder(flag) && in_use(arena, current) ? current : NULL;
}

const char *data_folder_read(arena_t *arena, const char *folder, const char *name)
{
    int descriptor = open(arena_printf(arena, "%s/%s", folder, name), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return "";
    }
    char *contents = arena_alloc(arena, MAX_FILE_BYTES + 1);
    ssize_t size = read(descriptor, contents, MAX_FILE_BYTES);
    close(descriptor);
    return size > 0 ? text_trim(arena, contents) : "";
}
