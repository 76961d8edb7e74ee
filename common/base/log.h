/* One line for each event, on standard error. Never log a prompt or a secret. */
#pragma once

#include "common/base/memory.h"

#include <stdbool.h>

typedef enum {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR
} log_level_t;

typedef struct {
    log_level_t least;
    bool json;
} log_options_t;

/* What a line is about. Any of it may be missing. */
typedef struct {
    const char *task_id;
    const struct Stamp *stamp;
    const char *error_stamp;
} log_subject_t;

/* False if no level has that name, in any case. */
bool log_level_parse(const char *name, log_level_t *level);
/* `service` and `instance` name the process in each line, and are copied. */
void log_configure(const char *service, const char *instance, log_options_t options);
bool log_shows(log_level_t level);
void log_write(log_level_t level, log_subject_t subject, const char *format, ...) PRINTF_LIKE(3);

/* A write for each of a storm's lines would cost more than deciding them. So from this call on,
 * routine lines about tasks are held, and `remind` must see to a log_flush soon. NULL ends that. */
void log_hold_task_lines(void (*remind)(void *context), void *context);
void log_flush(void);

/* Whether a line that some process logged, in either format, is below the level of a warning. */
bool log_line_is_routine(const char *line);

#define LOG_NO_SUBJECT ((log_subject_t){0})
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, LOG_NO_SUBJECT, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, LOG_NO_SUBJECT, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, LOG_NO_SUBJECT, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, LOG_NO_SUBJECT, __VA_ARGS__)
/* A step of a task's launch. `execution` is a Stamp, or NULL. */
#define log_task(task, execution, ...)                                                             \
    log_write(LOG_LEVEL_INFO, (log_subject_t){.task_id = (task), .stamp = (execution)}, __VA_ARGS__)
