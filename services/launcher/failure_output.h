/* What git, a set-up command or an agent printed before a failure. It goes, redacted, to the log
 * and to the launcher's disk under the failure's stamp, and nowhere else.
 *
 * The disk has two files of lines, "TIME STAMP TEXT". The current one replaces the previous one
 * when it is full or a week old, so a storm of failures costs one append each and bounded space. */
#pragma once

#include "common/service/service.h"
#include "proto/bus.pb-c.h"

enum {
    FAILURE_OUTPUT_FILE_BYTES = 8 << 20,
    FAILURE_OUTPUT_FILE_DAYS = 7,
};

/* The last lines of `printed` that are worth showing, redacted and printable. Returns how many. */
size_t failure_output_lines(arena_t *arena, const char *printed, const char *const *secrets,
                            size_t secret_count, const char ***lines);

/* Logs the lines too. A disk that refuses loses the output alone. */
void failure_output_keep(const service_t *service, const FailureFacts *facts, log_subject_t subject,
                         const char *const *lines, size_t count);
/* NULL if nothing is kept under the stamp. */
const char *failure_output_find(arena_t *arena, const service_t *service, const char *stamp);
/* Drops what is too old. Call it now and then. */
void failure_output_prune(const service_t *service, int64_t now_us);
