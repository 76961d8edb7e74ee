/* The two clocks, and times as text. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define MICROSECONDS_PER_SECOND INT64_C(1000000)

/* Since 1970. For what is stored and shown. */
int64_t clock_now_us(void);
/* For deadlines. It stands still while the machine sleeps, so a sleep runs out no lease. */
int64_t clock_monotonic_ms(void);
/* `began_us` is from clock_monotonic_us. */
double clock_seconds_since(int64_t began_us);
int64_t clock_monotonic_us(void);

/* RFC 3339 in UTC, with microseconds. */
const char *clock_format(arena_t *arena, int64_t time_us);
MUST_CHECK bool clock_parse(const char *text, int64_t *time_us);
