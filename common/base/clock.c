#include "common/base/clock.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

/* RFC 3339 has years of four digits. */
static const int64_t YEAR_0_S = INT64_C(-62167219200);
static const int64_t YEAR_10000_S = INT64_C(253402300800);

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
    time_t second = time_us / MICROSECONDS_PER_SECOND;
    int fraction_us = (int)(time_us % MICROSECONDS_PER_SECOND);
    if (fraction_us < 0) {
        fraction_us += MICROSECONDS_PER_SECOND;
        second--;
    }
    /* Log lines and replies mostly ask for the same second. */
    static _Thread_local char text[48];
    static _Thread_local size_t size;
    static _Thread_local time_t known_second;
    if (!size || second != known_second) {
        struct tm parts = {0};
        gmtime_r(&second, &parts);
        size = (size_t)snprintf(text, sizeof text, "%04d", parts.tm_year + 1900);
        size += strftime(text + size, sizeof text - size, "-%m-%dT%H:%M:%S.000000Z", &parts);
        known_second = second;
    }
    char *copy = arena_copy(arena, text, size);
    for (char *digit = copy + size - 1; fraction_us; fraction_us /= 10) {
        *--digit = (char)('0' + fraction_us % 10);
    }
    return copy;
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
    /* timegm would take February 30 for a day in March. */
    struct tm day = {.tm_year = parts.tm_year, .tm_mon = parts.tm_mon, .tm_mday = parts.tm_mday};
    timegm(&day);
    bool day_exists = day.tm_mon == parts.tm_mon;
    int64_t seconds = timegm(&parts) - zone.tm_gmtoff;
    if (!day_exists || seconds < YEAR_0_S || seconds >= YEAR_10000_S) {
        return false;
    }
    *time_us = seconds * MICROSECONDS_PER_SECOND + fraction_us;
    return true;
}
