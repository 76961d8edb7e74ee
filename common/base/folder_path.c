#include "common/base/folder_path.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

const char *folder_path_make(arena_t *arena, const char *path)
{
    char *part = arena_printf(arena, "%s/", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(part, S_IRWXU) != 0 && errno != EEXIST) {
            return part;
        }
        *slash = '/';
    }
    return NULL;
}
