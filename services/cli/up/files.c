#include "services/cli/up/files.h"

#include "common/base/folder_path.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 64 * 1024,
    MAX_OPEN_FOLDERS = 16
};

Problem *system_problem(arena_t *arena, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return problem_new(arena, 500, "system_error", "%s: %s", what, strerror(cause));
}

Problem *folder_make(arena_t *arena, const char *path)
{
    const char *unmade = folder_path_make(arena, path);
    if (unmade) {
        return system_problem(arena, "could not make folder \"%s\"", unmade);
    }
    /* The slash at the end makes this fail for a file. */
    bool is_folder = file_exists(arena_printf(arena, "%s/", path));
    return is_folder ? NULL : system_problem(arena, "cannot use folder \"%s\"", path);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *file_read(arena_t *arena, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return NULL;
    }
    char *contents = arena_alloc(arena, MAX_FILE_BYTES + 1);
    bool whole = fread(contents, 1, MAX_FILE_BYTES + 1, file) <= MAX_FILE_BYTES && !ferror(file);
    fclose(file);
    return whole ? contents : NULL;
}

bool file_write(const char *path, int flags, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    if (file < 0) {
        return false;
    }
    ssize_t written = write(file, text, strlen(text));
    int cause = written < 0 ? errno : ENOSPC;
    close(file);
    errno = cause;
    return written == (ssize_t)strlen(text);
}

Problem *file_replace(arena_t *arena, const char *path, const char *text)
{
    const char *draft = arena_printf(arena, "%s.new", path);
    unlink(draft);
    if (!file_write(draft, O_CREAT | O_EXCL | O_SYNC, text)) {
        return system_problem(arena, "could not write file \"%s\"", path);
    }
    return file_rename(arena, draft, path);
}

Problem *file_rename(arena_t *arena, const char *from, const char *to)
{
    int folder = open(dirname(arena_text(arena, to)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool renamed = folder >= 0 && rename(from, to) == 0 && fsync(folder) == 0;
    Problem *problem = renamed ? NULL : system_problem(arena, "could not write \"%s\"", to);
    if (folder >= 0) {
        close(folder);
    }
    return problem;
}

bool path_leads_to(const char *path, const char *real_path)
{
    char resolved[PATH_MAX];
    return path && realpath(path, resolved) && text_equal(resolved, real_path);
}

const char *program_on_path(arena_t *arena, const char *name)
{
    char *rest = arena_text(arena, text_or(getenv("PATH"), ""));
    for (const char *folder = strsep(&rest, ":"); folder; folder = strsep(&rest, ":")) {
        const char *path = arena_printf(arena, "%s/%s", folder, name);
        struct stat status;
        if (folder[0] == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            access(path, X_OK) == 0) {
            return path;
        }
    }
    return NULL;
}
