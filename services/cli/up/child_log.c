#include "services/cli/up/child_log.h"

#include "common/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 8 << 20,
    MAX_LINE_BYTES = 2048,
    PIPE_BYTES = 64 * 1024
};

struct child_log {
    const char *path;
    const char *older_path;
    int file;
    off_t file_size;
    bool failing;
    int pipe_ends[2];
    struct event *readable;
    char line[MAX_LINE_BYTES + 1];
    size_t line_size;
    child_log_line_fn *on_line;
    void *context;
};

static bool open_file(child_log_t *log)
{
    log->file = open(log->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    log->file_size = log->file < 0 ? 0 : lseek(log->file, 0, SEEK_END);
    return log->file >= 0;
}

/* A full disk loses lines, and never holds up the child. */
static void store(child_log_t *log, const char *bytes, size_t size)
{
    if (log->file_size + (off_t)size > MAX_FILE_BYTES) {
        close(log->file);
        log->file = -1;
        rename(log->path, log->older_path);
    }
    ssize_t written = log->file >= 0 || open_file(log) ? write(log->file, bytes, size) : -1;
    if (written < 0 && !log->failing) {
        log_warning("could not write log \"%s\": %s", log->path, strerror(errno));
    }
    log->failing = written < 0;
    log->file_size += written < 0 ? 0 : written;
}

/* The end of an overlong line is in the file alone. */
static void split_lines(child_log_t *log, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        const char *newline = memchr(bytes + at, '\n', size - at);
        size_t length = newline ? (size_t)(newline - bytes) - at : size - at;
        size_t kept = MIN(length, MAX_LINE_BYTES - log->line_size);
        memcpy(log->line + log->line_size, bytes + at, kept);
        log->line_size += kept;
        if (newline) {
            log->line[log->line_size] = '\0';
            log->line_size = 0;
            log->on_line(log->context, log->line);
        }
        at += length + 1;
    }
}

void child_log_drain(child_log_t *log)
{
    char bytes[PIPE_BYTES];
    ssize_t size = read(log->pipe_ends[0], bytes, sizeof bytes);
    if (size > 0) {
        store(log, bytes, (size_t)size);
        split_lines(log, bytes, (size_t)size);
    }
}

static void on_readable(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    child_log_drain(context);
}

child_log_t *child_log_open(arena_t *arena, struct event_base *loop, const char *path,
                            child_log_line_fn *on_line, void *context)
{
    child_log_t *log = ARENA_NEW(arena, child_log_t);
    log->path = path;
    log->older_path = arena_printf(arena, "%s.1", path);
    log->on_line = on_line;
    log->context = context;
    if (!open_file(log)) {
        return NULL;
    }
    if (pipe2(log->pipe_ends, O_CLOEXEC) != 0) {
        close(log->file);
        return NULL;
    }
    evutil_make_socket_nonblocking(log->pipe_ends[0]);
    log->readable = event_new(loop, log->pipe_ends[0], EV_READ | EV_PERSIST, on_readable, log);
    event_add(log->readable, NULL);
    return log;
}

void child_log_close(child_log_t **log)
{
    if (*log) {
        event_free((*log)->readable);
        close((*log)->pipe_ends[0]);
        close((*log)->pipe_ends[1]);
        close((*log)->file);
        *log = NULL;
    }
}

int child_log_input(const child_log_t *log)
{
    return log->pipe_ends[1];
}
