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

/* False if no level has that name, in any case. */
bool log_level_parse(const char *name, log_level_t *level);
/* `source` names the process in each line, and is copied. */
void log_configure(const char *source, log_level_t least);
void log_write(log_level_t level, const char *format, ...) PRINTF_LIKE(2);

#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
