/* A terminal's output becomes bounded, valid text with no escapes, however it is cut into reads. */
#include "services/launcher/terminal/plain_text.h"
#include "tests/fuzz/fuzz.h"

#include <sys/param.h>

enum {
    SMALL_BYTES = 64,
    AMPLE_BYTES = 16 << 20,
    NOTICE_BYTES = 64,
    REPLACEMENT_BYTES = sizeof "\uFFFD" - 1
};

static const char *convert(arena_t *arena, const char *bytes, size_t size, size_t read_size,
                           size_t max_bytes)
{
    plain_text_t plain = {.max_bytes = max_bytes};
    for (size_t at = 0; at < size; at += read_size) {
        plain_text_feed(&plain, bytes + at, MIN(read_size, size - at));
        assert(plain.text.size <= 2 * max_bytes);
    }
    const char *text = plain_text_read(&plain, arena);
    plain_text_keep_last_line(&plain);
    assert(!strchr(buffer_text(&plain.text), '\n'));
    plain_text_free(&plain);

    assert(is_valid_text(text) && strlen(text) <= NOTICE_BYTES + REPLACEMENT_BYTES * max_bytes);
    for (const char *at = text; *at; at++) {
        assert((unsigned char)*at >= ' ' || *at == '\n' || *at == '\t');
    }
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena_t *arena = arena_new();
    const char *output = (const char *)bytes;
    expect_same_text(convert(arena, output, size, size, AMPLE_BYTES),
                     convert(arena, output, size, 1, AMPLE_BYTES));
    convert(arena, output, size, 7, SMALL_BYTES);
    arena_destroy(&arena);
    return 0;
}
