#include "common/base/secret_file.h"

#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const char *as_meant(arena_t *arena, char *text)
{
    char *end = text;
    for (const char *next = text; *next; next++) {
        if (*next != '\r') {
            *end++ = *next;
        }
    }
    *end = '\0';
    size_t mark_size = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return text_trim(arena, text + mark_size);
}

static const char *read_text(arena_t *arena, int file, const char **reason)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        *reason = "it is not a regular file";
        return NULL;
    }
    if (status.st_size > SECRET_FILE_MAX_BYTES) {
        *reason = "it is larger than 64 KiB";
        return NULL;
    }
    char *text = arena_alloc(arena, (size_t)status.st_size + 1);
    ssize_t size = read(file, text, (size_t)status.st_size);
    if (size < 0) {
        *reason = strerror(errno);
        return NULL;
    }
    text[size] = '\0';
    if (text_valid_prefix(text, (size_t)size) != (size_t)size) {
        *reason = "it is not UTF-8 text";
        return NULL;
    }
    return as_meant(arena, text);
}

const char *secret_file_read(arena_t *arena, const char *path, const char **reason)
{
    /* Opening a named pipe must not stop the loop. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        *reason = strerror(errno);
        return NULL;
    }
    const char *text = read_text(arena, file, reason);
    close(file);
    return text;
}
