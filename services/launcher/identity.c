#include "services/launcher/identity.h"

#include "common/base/folder_path.h"
#include "common/base/log.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_PATIENCE_MS = 5000,
    LOCK_RETRY_MS = 10
};

static const char *make_folder(arena_t *arena, const char *folder)
{
    folder_path_make(arena, folder);
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute)) {
        log_error("cannot make the launcher's folder \"%s\"", folder);
        exit(EXIT_FAILURE);
    }
    return arena_text(arena, absolute);
}

static int take_lock(arena_t *arena, const char *folder)
{
    const char *path = arena_printf(arena, "%s/lock", folder);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    for (int waited_ms = 0; descriptor >= 0; waited_ms += LOCK_RETRY_MS) {
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
            return descriptor;
        }
        if (errno != EWOULDBLOCK) {
            break;
        }
        if (waited_ms >= LOCK_PATIENCE_MS) {
            log_error("another launcher uses the folder \"%s\"; give each its own --launcher-dir",
                      folder);
            exit(EXIT_FAILURE);
        }
        usleep(LOCK_RETRY_MS * 1000);
    }
    log_error("cannot lock \"%s\": %s", path, strerror(errno));
    exit(EXIT_FAILURE);
}

/* The file has one line: the id, a space and the incarnation. */
static bool parse(arena_t *arena, FILE *file, identity_t *identity)
{
    char line[80] = "";
    if (!fgets(line, sizeof line, file) || line[ID_TEXT_SIZE - 1] != ' ') {
        return false;
    }
    memcpy(identity->id, line, ID_TEXT_SIZE - 1);
    return id_valid(identity->id) &&
           text_to_integer(text_trim(arena, line + ID_TEXT_SIZE), &identity->incarnation);
}

identity_t identity_open(arena_t *arena, const char *folder)
{
    identity_t identity = {.folder = make_folder(arena, folder)};
    identity.lock_descriptor = take_lock(arena, identity.folder);
    const char *path = arena_printf(arena, "%s/identity", identity.folder);
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT) {
        memcpy(identity.id, id_new(arena), ID_TEXT_SIZE);
        return identity;
    }
    if (!file || !parse(arena, file, &identity)) {
        log_error(
            "cannot read the launcher's identity in \"%s\"; restore the file, or delete it to "
            "start as a new launcher",
            path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return identity;
}

static bool write_file(int folder, const char *name, int flags, const char *text)
{
    int file = openat(folder, name, O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    if (file < 0) {
        return false;
    }
    bool written = dprintf(file, "%s", text) > 0 && fsync(file) == 0;
    return close(file) == 0 && written;
}

bool identity_store(const char *folder_path, const char *name, const char *line)
{
    char draft[NAME_MAX];
    snprintf(draft, sizeof draft, "%s.new", name);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool stored = folder >= 0 && write_file(folder, draft, O_CREAT | O_TRUNC, line) &&
                  renameat(folder, draft, folder, name) == 0 && fsync(folder) == 0;
    /* A launcher must start on a full disk, to shelve checkouts and make room. The line never
     * shrinks and fits one sector, so it can be overwritten. */
    int failure = errno;
    if (!stored && (failure == ENOSPC || failure == EDQUOT)) {
        stored = write_file(folder, name, 0, line);
    }
    if (!stored) {
        log_error("could not store the launcher's %s in \"%s\": %s", name, folder_path,
                  strerror(failure));
    }
    if (folder >= 0) {
        close(folder);
    }
    return stored;
}

bool identity_advance(identity_t *identity)
{
    char line[80];
    snprintf(line, sizeof line, "%s %" PRId64 "\n", identity->id, identity->incarnation + 1);
    bool stored = identity_store(identity->folder, "identity", line);
    identity->incarnation += stored;
    return stored;
}
