#include "services/launcher/git/private_folders.h"

#include "common/base/folder_path.h"
#include "common/base/memory.h"
#include "common/service/table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <time.h>

/* A new folder is dated back, so that a change shows however coarse the file system's clock is. */
enum {
    MARK_AGE_S = 60
};

/* A folder stays within its parent, since a move to another costs more than a new name. */
enum {
    PARENT_COUNT = 16
};

typedef LIST_HEAD(, private_folder) vacancies_t;

struct private_folder {
    size_t claims;
    time_t marked_s;                    /* its modification time while it is empty */
    bool untouched;                     /* it was provided empty, and no tool has run since */
    LIST_ENTRY(private_folder) vacancy; /* while it has no claims */
    char path[];
};

/* Each start takes a vacant folder off the list, so a parent never has more than agents once ran in
 * it. */
struct private_folders {
    zhashx_t *by_path;
    vacancies_t vacant[PARENT_COUNT];
};

private_folders_t *private_folders_new(void)
{
    private_folders_t *folders = memory_new(sizeof *folders);
    folders->by_path = table_new_owning();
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

private_folder_t *private_folders_claim(private_folders_t *folders, const char *path)
{
    private_folder_t *folder = zhashx_lookup(folders->by_path, path);
    if (!folder) {
        size_t size = strlen(path) + 1;
        folder = memory_new(sizeof *folder + size);
        memcpy(folder->path, path, size);
        zhashx_insert(folders->by_path, path, folder);
    } else if (folder->claims == 0) {
        LIST_REMOVE(folder, vacancy);
    }
    folder->claims++;
    return folder;
}

/* Parents are named by one hexadecimal digit. */
static vacancies_t *vacancies_beside(private_folders_t *folders, const private_folder_t *folder)
{
    const char *slash = strrchr(folder->path, '/');
    return &folders->vacant[slash ? strtoul(slash - 1, NULL, PARENT_COUNT) : 0];
}

void private_folders_release(private_folders_t *folders, private_folder_t *folder, bool ran_tools)
{
    folder->untouched = folder->untouched && !ran_tools;
    folder->claims--;
    if (folder->claims == 0 && folder->untouched) {
        LIST_INSERT_HEAD(vacancies_beside(folders, folder), folder, vacancy);
    } else if (folder->claims == 0) {
        zhashx_delete(folders->by_path, folder->path);
    }
}

/* Empty, private, and no link to somewhere else. Making or removing an entry sets the time. */
static bool is_as_new(const private_folder_t *folder)
{
    struct stat facts;
    return lstat(folder->path, &facts) == 0 && facts.st_mode == (S_IFDIR | S_IRWXU) &&
           facts.st_mtim.tv_sec == folder->marked_s && facts.st_mtim.tv_nsec == 0;
}

static bool take_vacant(private_folders_t *folders, private_folder_t *folder)
{
    private_folder_t *vacant = LIST_FIRST(vacancies_beside(folders, folder));
    if (!vacant) {
        return false;
    }
    bool taken = is_as_new(vacant) &&
                 renameat2(AT_FDCWD, vacant->path, AT_FDCWD, folder->path, RENAME_NOREPLACE) == 0;
    if (taken) {
        folder->marked_s = vacant->marked_s;
        folder->untouched = true;
    }
    LIST_REMOVE(vacant, vacancy);
    zhashx_delete(folders->by_path, vacant->path);
    return taken;
}

static bool make_with_parents(const char *path)
{
    arena_t *arena = arena_new();
    bool made = !folder_path_make(arena, path);
    arena_destroy(&arena);
    return made;
}

static bool make_new(private_folder_t *folder)
{
    int error = mkdir(folder->path, S_IRWXU) == 0 ? 0 : errno;
    if (error == EEXIST) {
        return true;
    }
    if (error && !make_with_parents(folder->path)) {
        return false;
    }
    folder->marked_s = time(NULL) - MARK_AGE_S;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = folder->marked_s}};
    folder->untouched = utimensat(AT_FDCWD, folder->path, times, AT_SYMLINK_NOFOLLOW) == 0;
    return true;
}

const char *private_folders_provide(private_folders_t *folders, private_folder_t *folder)
{
    return take_vacant(folders, folder) || make_new(folder) ? folder->path : NULL;
}
