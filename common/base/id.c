#include "common/base/id.h"

#include "common/base/clock.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

static bool dash_precedes(size_t byte_index)
{
    return byte_index == 4 || byte_index == 6 || byte_index == 8 || byte_index == 10;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *seed)
{
    uint64_t value = *seed += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

const char *id_from_seed(arena_t *arena, int64_t now_us, uint64_t *seed)
{
    /* RFC 9562, with the fraction of the millisecond in the twelve bits after the version. */
    uint64_t milliseconds = (uint64_t)now_us / 1000;
    uint64_t fraction = (uint64_t)now_us % 1000 * 4096 / 1000;
    uint64_t halves[2] = {
        htobe64(milliseconds << 16 | 0x7000 | fraction),
        htobe64(next_random(seed) >> 2 | UINT64_C(1) << 63),
    };
    uint8_t bytes[ID_BYTES];
    memcpy(bytes, halves, sizeof bytes);
    return id_format(arena, bytes);
}

int64_t id_random_number(void)
{
    /* Drawn in bulk, because each draw is a system call. */
    static uint64_t pool[32];
    static size_t left;
    if (left == 0) {
        randombytes_buf(pool, sizeof pool);
        left = COUNT_OF(pool);
    }
    return (int64_t)(pool[--left] >> 1 | 1);
}

const char *id_new(arena_t *arena)
{
    uint64_t seed = (uint64_t)id_random_number();
    return id_from_seed(arena, clock_now_us(), &seed);
}

/* Negative if it is no digit. A table, because branches on random digits are mispredicted. */
static int hex_value(char digit)
{
    static const uint8_t VALUE_PLUS_ONE[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return VALUE_PLUS_ONE[(unsigned char)digit] - 1;
}

bool id_parse(const char *text, uint8_t bytes[ID_BYTES])
{
    if (strnlen(text, ID_TEXT_SIZE) != ID_TEXT_SIZE - 1) {
        return false;
    }
    for (size_t i = 0; i < ID_BYTES; i++) {
        if (dash_precedes(i) && *text++ != '-') {
            return false;
        }
        int high = hex_value(*text++);
        int low = hex_value(*text++);
        if (high < 0 || low < 0) {
            return false;
        }
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

bool id_valid(const char *text)
{
    uint8_t bytes[ID_BYTES];
    return id_parse(text, bytes);
}

const char *id_format(arena_t *arena, const uint8_t bytes[ID_BYTES])
{
    static const char DIGITS[] = "0123456789abcdef";
    char *text = arena_alloc(arena, ID_TEXT_SIZE);
    char *end = text;
    for (size_t i = 0; i < ID_BYTES; i++) {
        if (dash_precedes(i)) {
            *end++ = '-';
        }
        *end++ = DIGITS[bytes[i] >> 4];
        *end++ = DIGITS[bytes[i] & 0xF];
    }
    return text;
}
