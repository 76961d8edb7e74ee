/* Another machine's clock, read through requests of unknown delay. Each reading was taken between
 * the request and its reply, which bounds the offset; the bounds of many readings are intersected.
 */
#pragma once

#include <stdint.h>

/* Zeroed, it has had no reading. */
typedef struct {
    int64_t least_offset_us; /* to add to its time, to get ours */
    int64_t most_offset_us;
    int64_t read_us;
} far_clock_t;

void far_clock_take(far_clock_t *clock, int64_t asked_us, int64_t its_time_us, int64_t answered_us);
int64_t far_clock_to_ours(const far_clock_t *clock, int64_t its_time_us);
/* The most by which that may be wrong. */
int64_t far_clock_error_us(const far_clock_t *clock, int64_t its_time_us);
