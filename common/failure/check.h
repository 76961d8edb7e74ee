/* The lines of a check's report. Texts are not copied. */
#pragma once

#include "common/base/arena.h"
#include "proto/api.pb-c.h"

/* Appends a line, and keeps `usable` true to the lines. */
Check *check_add(arena_t *arena, CheckReport *report, Check__Subject subject, const char *name,
                 Check__Status status, const char *message);
/* A failed line, in the words of the launch that would meet these facts. `name` is that of the
 * profile or repository. */
Check *check_add_failure(arena_t *arena, CheckReport *report, Check__Subject subject,
                         const char *name, const FailureFacts *facts);
/* A failed line for something that could not be asked. */
Check *check_add_problem(arena_t *arena, CheckReport *report, Check__Subject subject,
                         const char *name, const Problem *problem);
