/* The API's values in a person's words. */
#pragma once

#include "services/cli/terminal/output.h"

/* "5m ago", or "" for no time. */
const char *wording_age(arena_t *arena, int64_t time_us, int64_t now_us);
/* "0.4 ms", "12 s", "3 h 5 min". */
const char *wording_duration(arena_t *arena, int64_t duration_us);
/* "1,204". */
const char *wording_count(arena_t *arena, int64_t count);
/* In the local time zone, or "" for no time. */
const char *wording_time(arena_t *arena, int64_t time_us);
/* The words as a shell would need them, with quotes where they matter. */
const char *wording_shell(arena_t *arena, const char *const *words, size_t count);
/* "running", "needs permission", "queued for a launcher" and so on. */
const char *wording_task_state(arena_t *arena, const Task *task);
style_t wording_task_style(const Task *task);
