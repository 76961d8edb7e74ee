#include "common/base/clock.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

int64_t clock_now_us(void)
{
    return read_us(CLOCK_REALTIME);
}

int64_t clock_monotonic_ms(void)
{
    return read_us(CLOCK_MONOTONIC) / 1000;
}

int64_t clock_monotonic_us(void)
{
    return read_us(CLOCK_MONOTONIC);
}

double clock_seconds_since(int64_t began_us)
{
    return (double)(clock_monotonic_us() - began_us) / MICROSECONDS_PER_SECOND;
}

const char *clock_format(arena_t *arena, int64_t time_us)
{
    enum {
        CAPACITY = 48
    };
    time_t seconds = time_us / MICROSECONDS_PER_SECOND;
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    char *text = arena_alloc(arena, CAPACITY);
    size_t size = strftime(text, CAPACITY, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(text + size, CAPACITY - size, ".%06dZ", (int)(time_us % MICROSECONDS_PER_SECOND));
    return text;
}

bool clock_parse(const char *text, int64_t *time_us)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest) {
        return false;
    }
    int64_t fraction_us = 0;
    if (*rest == '.') {
        int64_t unit_us = MICROSECONDS_PER_SECOND;
        for (rest++; isdigit((unsigned char)*rest); rest++) {
            unit_us /= 10;
            fraction_us += (*rest - '0') * unit_us;
        }
    }
    struct tm zone = {0};
    rest = strptime(rest, "%z", &zone);
    if (!rest || *rest) {
        return false;
    }
    *time_us = (timegm(&parts) - zone.tm_gmtoff) * MICROSECONDS_PER_SECOND + fraction_us;
    return true;
}
