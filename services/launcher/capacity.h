/* How many agents this machine has the memory for. */
#pragma once

#include <stdint.h>

/* The machine's memory, or the lowest limit of this process's control groups. `root` is where /proc
 * and /sys are found: "" but in tests. */
int64_t capacity_memory_bytes(const char *root);
/* What the machine could give a new program without swapping; INT64_MAX if it does not say. */
int64_t capacity_available_bytes(void);
int64_t capacity_default_slots(int64_t memory_bytes);
