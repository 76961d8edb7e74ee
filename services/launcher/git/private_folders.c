#include "services/launcher/git/private_folders.h"

#include "common/base/memory.h"
#include "common/service/table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct folder {
    size_t claims;
    bool untouched;             /* it was provided empty, and no tool has run since */
    LIST_ENTRY(folder) vacancy; /* while it has no claims */
    char path[];
} folder_t;

/* Each start takes a vacant folder off the list, so there are never more than agents once ran. */
struct private_folders {
    zhashx_t *by_path;
    LIST_HEAD(, folder) vacant;
};

static void free_folder(void **folder)
{
    free(*folder);
    *folder = NULL;
}

private_folders_t *private_folders_new(void)
{
    private_folders_t *folders = memory_new(sizeof *folders);
    folders->by_path = table_new();
    zhashx_set_destructor(folders->by_path, free_folder);
    return folders;
}

void private_folders_destroy(private_folders_t **folders)
{
    if (*folders) {
        zhashx_destroy(&(*folders)->by_path);
        free(*folders);
        *folders = NULL;
    }
}

void private_folders_claim(private_folders_t *folders, const char *path)
{
    folder_t *folder = zhashx_lookup(folders->by_path, path);
    if (!folder) {
        size_t size = strlen(path) + 1;
        folder = memory_new(sizeof *folder + size);
        memcpy(folder->path, path, size);
        zhashx_insert(folders->by_path, path, folder);
    } else if (folder->claims == 0) {
        LIST_REMOVE(folder, vacancy);
    }
    folder->claims++;
}

void private_folders_release(private_folders_t *folders, const char *path, bool ran_tools)
{
    folder_t *folder = zhashx_lookup(folders->by_path, path);
    folder->untouched = folder->untouched && !ran_tools;
    folder->claims--;
    if (folder->claims == 0 && folder->untouched) {
        LIST_INSERT_HEAD(&folders->vacant, folder, vacancy);
    } else if (folder->claims == 0) {
        zhashx_delete(folders->by_path, path);
    }
}

static bool has_only_dots(const char *listing, ssize_t size)
{
    size_t count = 0;
    for (ssize_t at = 0; at < size; at += ((const struct dirent64 *)(listing + at))->d_reclen) {
        count++;
    }
    return count == 2;
}

/* Empty, private, and no link to somewhere else. */
static bool is_as_new(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    struct stat facts;
    _Alignas(struct dirent64) char listing[3 * sizeof(struct dirent64)];
    bool as_new = fstat(descriptor, &facts) == 0 && (facts.st_mode & ALLPERMS) == S_IRWXU &&
                  has_only_dots(listing, getdents64(descriptor, listing, sizeof listing));
    close(descriptor);
    return as_new;
}

bool private_folders_provide(private_folders_t *folders, const char *path)
{
    folder_t *vacant = LIST_FIRST(&folders->vacant);
    bool taken = vacant && is_as_new(vacant->path) &&
                 renameat2(AT_FDCWD, vacant->path, AT_FDCWD, path, RENAME_NOREPLACE) == 0;
    if (vacant) {
        LIST_REMOVE(vacant, vacancy);
        zhashx_delete(folders->by_path, vacant->path);
    }
    if (!taken && mkdir(path, S_IRWXU) != 0) {
        return errno == EEXIST;
    }
    folder_t *folder = zhashx_lookup(folders->by_path, path);
    folder->untouched = true;
    return true;
}
