#include "services/launcher/failure_output.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/redact.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINES = 100,
    MAX_LINE_BYTES = 1000,
    MAX_TIME_BYTES = 40,
};

#define FILE_LIFE_US (MICROSECONDS_PER_SECOND * 24 * 3600 * FAILURE_OUTPUT_FILE_DAYS)

static const char *current_path(arena_t *arena, const service_t *service)
{
    return arena_printf(arena, "%s/failures.log", service->settings.launcher_dir);
}

static const char *previous_path(arena_t *arena, const service_t *service)
{
    return arena_printf(arena, "%s.1", current_path(arena, service));
}

size_t failure_output_lines(arena_t *arena, const char *printed, const char *const *secrets,
                            size_t secret_count, const char ***lines)
{
    /* Lines are cut and chosen only after redacting, which needs the text whole. */
    char *rest = arena_text(arena, redact(arena, printed, secrets, secret_count));
    const char **found = NULL;
    size_t count = 0;
    while (rest) {
        const char *line = strsep(&rest, "\r\n");
        if (!text_blank(line)) {
            line = text_cut(arena, text_printable(arena, line, false), MAX_LINE_BYTES);
            ARENA_PUSH(arena, found, count, line);
        }
    }
    *lines = count > MAX_LINES ? found + (count - MAX_LINES) : found;
    return count > MAX_LINES ? MAX_LINES : count;
}

static bool rotate(arena_t *arena, const service_t *service)
{
    return rename(current_path(arena, service), previous_path(arena, service)) == 0;
}

static bool append(arena_t *arena, const service_t *service, const buffer_t *record)
{
    int file = open(current_path(arena, service), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
                    S_IRUSR | S_IWUSR);
    if (file < 0) {
        return false;
    }
    bool written = write(file, record->bytes, record->size) == (ssize_t)record->size;
    bool full = lseek(file, 0, SEEK_CUR) >= FAILURE_OUTPUT_FILE_BYTES;
    close(file);
    return (!full || rotate(arena, service)) && written;
}

void failure_output_keep(const service_t *service, const FailureFacts *facts, log_subject_t subject,
                         const char *const *lines, size_t count)
{
    arena_t *arena = arena_new();
    const char *stamp = facts->error_stamp;
    subject.error_stamp = stamp;
    const char *heading =
        arena_printf(arena, "%s at stage %s",
                     proto_enum_name(arena, &failure_facts__cause__descriptor, (int)facts->cause),
                     proto_enum_name(arena, &failure_facts__stage__descriptor, (int)facts->stage));
    const char *time = clock_format(arena, clock_now_us());
    buffer_t record = {0};
    for (size_t i = 0; i <= count; i++) {
        const char *line = i == 0 ? heading : lines[i - 1];
        /* No warning: the launcher is well, and the task tells whoever it concerns. */
        log_write(LOG_LEVEL_INFO, subject, "%s", line);
        /* Each line begins with its break, so a write that was cut short spoils no later one. */
        buffer_printf(&record, "\n%s %s %s", time, stamp, line);
    }
    log_flush();
    if (!append(arena, service, &record)) {
        log_warning("could not keep the output of failure %s: %s", stamp, strerror(errno));
    }
    buffer_free(&record);
    arena_destroy(&arena);
}

/* Appends the text of the file's lines that have the stamp. */
static void gather(const char *path, const char *stamp, buffer_t *text)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return;
    }
    char line[MAX_TIME_BYTES + ID_TEXT_SIZE + MAX_LINE_BYTES + sizeof " \n"];
    size_t stamp_size = strlen(stamp);
    while (fgets(line, sizeof line, file)) {
        const char *after_time = strchr(line, ' ');
        if (after_time && text_starts_with(after_time + 1, stamp) &&
            after_time[1 + stamp_size] == ' ') {
            const char *words = after_time + 1 + stamp_size + 1;
            buffer_printf(text, "%.*s\n", (int)strcspn(words, "\n"), words);
        }
    }
    fclose(file);
}

const char *failure_output_find(arena_t *arena, const service_t *service, const char *stamp)
{
    buffer_t text = {0};
    gather(current_path(arena, service), stamp, &text);
    if (text.size == 0) {
        gather(previous_path(arena, service), stamp, &text);
    }
    const char *found = text.size ? text_repair(arena, text.bytes, text.size) : NULL;
    buffer_free(&text);
    return found;
}

/* The time of the file's first line, or 0. */
static int64_t begun_at_us(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return 0;
    }
    char start[MAX_TIME_BYTES + 1] = "";
    size_t size = fread(start, 1, MAX_TIME_BYTES, file);
    fclose(file);
    start[size] = '\0';
    start[strcspn(start, " ")] = '\0';
    int64_t time_us = 0;
    return clock_parse(start + strspn(start, "\n"), &time_us) ? time_us : 0;
}

void failure_output_prune(const service_t *service, int64_t now_us)
{
    arena_t *arena = arena_new();
    /* An unreadable time counts as old. Both calls fail harmlessly if their file is missing. */
    if (begun_at_us(current_path(arena, service)) < now_us - FILE_LIFE_US) {
        rotate(arena, service);
    }
    if (begun_at_us(previous_path(arena, service)) < now_us - 2 * FILE_LIFE_US) {
        unlink(previous_path(arena, service));
    }
    arena_destroy(&arena);
}
