#include "common/base/text.h"

#include "common/base/buffer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char WHITE_SPACE[] = " \t\r\n\v\f";
static const char REPLACEMENT[] = "\xEF\xBF\xBD";

bool text_empty(const char *text)
{
    return !text || !*text;
}

bool text_blank(const char *text)
{
    return !text || !text[strspn(text, WHITE_SPACE)];
}

bool text_has_control(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text_or(text, ""); *at; at++) {
        if (*at < ' ' || *at == 0x7F || (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0)) {
            return true;
        }
    }
    return false;
}

const char *text_or(const char *text, const char *fallback)
{
    return text_empty(text) ? fallback : text;
}

bool text_equal(const char *left, const char *right)
{
    return left == right || strcmp(text_or(left, ""), text_or(right, "")) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text_or(text, ""), prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    text = text_or(text, "");
    size_t size = strlen(text);
    size_t suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

bool text_in_list(const char *text, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal(text, list[i])) {
            return true;
        }
    }
    return false;
}

const char *text_trim(arena_t *arena, const char *text)
{
    text += strspn(text, WHITE_SPACE);
    size_t size = strlen(text);
    while (size && strchr(WHITE_SPACE, text[size - 1])) {
        size--;
    }
    return arena_copy(arena, text, size);
}

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

const char *text_cut(arena_t *arena, const char *text, size_t max_bytes)
{
    size_t size = strnlen(text, max_bytes);
    while (size && is_continuation((unsigned char)text[size])) {
        size--;
    }
    return arena_copy(arena, text, size);
}

bool text_to_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

/* The size of the multi-byte character at `bytes`, or 0 if there is no valid one. */
static size_t character_size(const unsigned char *bytes, size_t available)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (size < 2 || size > 4 || size > available) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(bytes[i])) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= SMALLEST[size] && code <= 0x10FFFF && !surrogate ? size : 0;
}

size_t text_valid_prefix(const char *bytes, size_t size)
{
    const unsigned char *input = (const unsigned char *)bytes;
    size_t valid = 0;
    while (valid < size && input[valid]) {
        size_t step = input[valid] < 0x80 ? 1 : character_size(input + valid, size - valid);
        if (step == 0) {
            break;
        }
        valid += step;
    }
    return valid;
}

char *text_repair(arena_t *arena, const char *bytes, size_t size)
{
    buffer_t repaired = {0};
    for (size_t at = 0; at < size;) {
        size_t valid = text_valid_prefix(bytes + at, size - at);
        buffer_append(&repaired, bytes + at, valid);
        at += valid;
        if (at < size) {
            buffer_append_text(&repaired, REPLACEMENT);
            at++;
        }
    }
    return buffer_finish(&repaired, arena);
}

char *text_printable(arena_t *arena, const char *text, bool keep_lines)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~') {
        plain++;
    }
    if (!text[plain]) {
        return arena_copy(arena, text, plain);
    }
    buffer_t printable = {0};
    const unsigned char *at = (const unsigned char *)text_repair(arena, text, strlen(text));
    for (; *at; at++) {
        bool kept = keep_lines && (*at == '\n' || *at == '\t');
        if (at[0] == 0xC2 && at[1] < 0xA0) { /* a C1 control */
            buffer_append_text(&printable, REPLACEMENT);
            at++;
        } else if (kept || (*at >= ' ' && *at != 0x7F)) {
            buffer_append(&printable, at, 1);
        } else {
            buffer_append_text(&printable, strchr(WHITE_SPACE, *at) ? " " : REPLACEMENT);
        }
    }
    return buffer_finish(&printable, arena);
}
