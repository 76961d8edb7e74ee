#include "services/launcher/git/disk.h"

#include "services/launcher/git/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 16 * 1024
};

const char *disk_join(job_t *job, const char *folder, const char *name)
{
    return arena_printf(job->arena, "%s/%s", folder, name);
}

bool disk_has(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

ProtobufCBinaryData disk_read(job_t *job, const char *path)
{
    /* An agent may have put a pipe there, which would block. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return (ProtobufCBinaryData){0};
    }
    char bytes[MAX_FILE_BYTES];
    ssize_t size = read(file, bytes, sizeof bytes);
    close(file);
    if (size < 0) {
        return (ProtobufCBinaryData){0};
    }
    return (ProtobufCBinaryData){(size_t)size, arena_copy(job->arena, bytes, (size_t)size)};
}

bool disk_make_folder(job_t *job, const char *path)
{
    return job_ok(job) &&
           (mkdir(path, S_IRWXU) == 0 || errno == EEXIST || job_fail_on_disk(job, path));
}

bool disk_write(job_t *job, const char *path, const void *bytes, size_t size)
{
    if (!job_ok(job)) {
        return false;
    }
    const char *draft = arena_printf(job->arena, "%s.new", path);
    /* In a checkout, that name may be a link or a pipe of the repository's making. */
    unlink(draft);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) {
        return job_fail_on_disk(job, draft);
    }
    errno = ENOSPC; /* a short write sets none */
    if (write(file, bytes, size) != (ssize_t)size) {
        job_fail_on_disk(job, draft);
    }
    close(file);
    return disk_rename(job, draft, path);
}

bool disk_write_line(job_t *job, const char *path, const char *line)
{
    return disk_write(job, path, arena_printf(job->arena, "%s\n", line), strlen(line) + 1);
}

bool disk_rename(job_t *job, const char *from, const char *to)
{
    return job_ok(job) && (rename(from, to) == 0 || job_fail_on_disk(job, to));
}

bool disk_remove_file(job_t *job, const char *path)
{
    return job_ok(job) && (unlink(path) == 0 || errno == ENOENT || job_fail_on_disk(job, path));
}

bool disk_remove_tree(job_t *job, const char *path)
{
    if (!disk_has(path) || TOOL(job, "rm", "-rf", "--one-file-system", "--", path).succeeded) {
        return job_ok(job);
    }
    /* Some package managers leave read-only folders. */
    TOOL(job, "chmod", "-R", "u+rwX", "--", path);
    outcome_t outcome = TOOL(job, "rm", "-rf", "--one-file-system", "--", path);
    return outcome.succeeded || command_fail(job, &outcome);
}
