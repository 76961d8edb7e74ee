/* What would make two runs differ: the clocks and randomness. And the log, which joins the trace.
 */
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/text.h"
#include "tests/simulation/platform/nodes.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

#define MILLION INT64_C(1000000)
#define FIRST_WALL_TIME_US INT64_C(1800000000000000)

int64_t machine_true_us(const machine_t *machine, int64_t counted_us)
{
    return counted_us * MILLION / (MILLION + machine->drift_ppm) + 2;
}

int64_t machine_monotonic_us(const machine_t *machine)
{
    int64_t counted_us = simulation.now_us * (MILLION + machine->drift_ppm) / MILLION;
    return machine->monotonic_start_us + counted_us;
}

/* The linker sends the product's calls of clock_gettime here. */
int read_simulated_clock(clockid_t clock, struct timespec *time) __asm__("__wrap_clock_gettime");

int read_simulated_clock(clockid_t clock, struct timespec *time)
{
    const machine_t *machine = simulation.node->machine;
    int64_t time_us = clock == CLOCK_REALTIME
                          ? FIRST_WALL_TIME_US + simulation.now_us + machine->wall_error_us
                          : machine_monotonic_us(machine);
    *time = (struct timespec){.tv_sec = time_us / MILLION, .tv_nsec = time_us % MILLION * 1000};
    return 0;
}

int64_t id_random_number(void)
{
    return between(1, INT64_MAX - 1);
}

const char *id_new(arena_t *arena)
{
    uint64_t seed = (uint64_t)id_random_number();
    return id_from_seed(arena, clock_now_us(), &seed);
}

/* It orders the entries of hash tables. */
void crypto_shorthash_keygen(unsigned char key[crypto_shorthash_KEYBYTES])
{
    memset(key, 1, crypto_shorthash_KEYBYTES);
}

void log_write(UNUSED log_level_t level, log_subject_t subject, const char *format, ...)
{
    if (simulation.traces) {
        va_list arguments;
        va_start(arguments, format);
        trace("logs: %s %s", arena_vprintf(simulation.arena, format, arguments),
              text_or(subject.task_id, ""));
        va_end(arguments);
    }
}
