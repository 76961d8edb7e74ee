#include "services/launcher/execution/checkout_watch.h"

#include "common/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

static void watch_if_checkout(arena_t *arena, checkout_watch_t *watch, const char *folder,
                              const char *name)
{
    const char *path = arena_printf(arena, "%s/%s/.git", folder, name);
    if (access(path, F_OK) == 0) {
        ARENA_PUSH(arena, watch->paths, watch->count, path);
    }
}

checkout_watch_t checkout_watch_begin(arena_t *arena, const char *folder, size_t checkout_count)
{
    checkout_watch_t watch = {0};
    if (checkout_count == 1) {
        watch_if_checkout(arena, &watch, folder, ".");
    }
    DIR *listing = checkout_count > 1 ? opendir(folder) : NULL;
    if (listing) {
        for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
            if (!text_equal(entry->d_name, "..")) {
                watch_if_checkout(arena, &watch, folder, entry->d_name);
            }
        }
        closedir(listing);
    }
    return watch;
}

bool checkout_watch_is_intact(const checkout_watch_t *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        if (access(watch->paths[i], F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
            return false;
        }
    }
    return true;
}
