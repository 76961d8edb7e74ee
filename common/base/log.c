#include "common/base/log.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/bus.pb-c.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_HELD_BYTES = 32 * 1024
};

static const char *const NAMES[] = {"debug", "info", "warning", "error"};

typedef struct {
    const char *time;
    const char *level;
    const char *task_id;
    const char *stamp;
    const char *error_stamp;
    const char *message;
} line_t;

static struct {
    char service[32];
    char instance[80];
    log_options_t options;
    buffer_t held;
    void (*remind)(void *context);
    void *context;
} logger = {.service = "slipway", .options = {.least = LOG_LEVEL_INFO}};

bool log_level_parse(const char *name, log_level_t *level)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcasecmp(name, NAMES[i]) == 0) {
            *level = (log_level_t)i;
            return true;
        }
    }
    return false;
}

void log_configure(const char *service, const char *instance, log_options_t options)
{
    snprintf(logger.service, sizeof logger.service, "%s", service);
    snprintf(logger.instance, sizeof logger.instance, "%s", instance);
    logger.options = options;
}

bool log_shows(log_level_t level)
{
    return level >= logger.options.least;
}

void log_flush(void)
{
    /* One write, so that the lines of processes that share a log do not interleave. */
    if (logger.held.size) {
        fwrite(logger.held.bytes, 1, logger.held.size, stderr);
    }
    buffer_free(&logger.held);
}

void log_hold_task_lines(void (*remind)(void *context), void *context)
{
    log_flush();
    logger.remind = remind;
    logger.context = context;
}

static void add_text_field(const char *label, const char *value)
{
    if (!text_empty(value)) {
        buffer_append_text(&logger.held, label);
        buffer_append_text(&logger.held, value);
    }
}

/* The message comes last, so that nothing in it can pass for a field. */
static void add_text_line(const line_t *line)
{
    add_text_field("", line->time);
    add_text_field(" ", line->level);
    add_text_field(" ", logger.service);
    add_text_field("/", logger.instance);
    add_text_field(" task=", line->task_id);
    add_text_field(" stamp=", line->stamp);
    add_text_field(" error_stamp=", line->error_stamp);
    add_text_field(": ", line->message);
}

static void add_json_line(const line_t *line)
{
    json_t *object = json_pack(
        "{ss ss ss ss* ss* ss* ss* ss}", "time", line->time, "level", line->level, "service",
        logger.service, "instance", text_or(logger.instance, NULL), "task_id", line->task_id,
        "stamp", line->stamp, "error_stamp", line->error_stamp, "message", line->message);
    char *text = json_dumps(object, JSON_COMPACT);
    buffer_append_text(&logger.held, text_or(text, "{}"));
    free(text);
    json_decref(object);
}

/* NULL for no text. Even ids are cleaned, since a launcher may have made them up. */
static const char *clean(arena_t *arena, const char *text)
{
    return text_empty(text) ? NULL : text_printable(arena, text, false);
}

static const char *stamp_text(arena_t *arena, const Stamp *stamp)
{
    return stamp ? arena_printf(arena, "%s/%" PRId64 "/%" PRIx64, stamp->session_id,
                                stamp->execution_number, (uint64_t)stamp->launcher_epoch)
                 : NULL;
}

void log_write(log_level_t level, log_subject_t subject, const char *format, ...)
{
    if (!log_shows(level)) {
        return;
    }
    arena_t *arena = arena_new();
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_trim(arena, arena_vprintf(arena, format, arguments));
    va_end(arguments);
    line_t line = {
        .time = clock_format(arena, clock_now_us()),
        .level = NAMES[level],
        .task_id = clean(arena, subject.task_id),
        .stamp = clean(arena, stamp_text(arena, subject.stamp)),
        .error_stamp = clean(arena, subject.error_stamp),
        .message = text_printable(arena, message, false),
    };
    bool is_first = logger.held.size == 0;
    (logger.options.json ? add_json_line : add_text_line)(&line);
    buffer_append_text(&logger.held, "\n");
    arena_destroy(&arena);

    bool may_wait = logger.remind && line.task_id && level < LOG_LEVEL_WARNING;
    if (!may_wait || logger.held.size >= MAX_HELD_BYTES) {
        log_flush();
    } else if (is_first) {
        logger.remind(logger.context);
    }
}

bool log_line_is_routine(const char *line)
{
    /* The level follows the time, which has neither a space nor a comma. */
    const char *rest = line + strcspn(line, " ,");
    return text_starts_with(rest, " info ") || text_starts_with(rest, " debug ") ||
           text_starts_with(rest, ",\"level\":\"info\"") ||
           text_starts_with(rest, ",\"level\":\"debug\"");
}
