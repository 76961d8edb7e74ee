#include "services/launcher/git/names.h"

#include <sodium.h>
#include <string.h>

enum {
    MAX_SLUG_BYTES = 40,
    SUFFIX_DIGITS = 6,
    DIGEST_BYTES = crypto_generichash_BYTES_MIN
};

static bool is_plain(char character)
{
    char lower = (char)(character | 0x20);
    return (character >= '0' && character <= '9') || (lower >= 'a' && lower <= 'z');
}

/* The text's ASCII words in lower case, joined by dashes, as many as fit. */
static const char *slug(arena_t *arena, const char *text, const char *fallback)
{
    char *result = arena_alloc(arena, MAX_SLUG_BYTES + 1);
    size_t size = 0;
    while (*text) {
        size_t word_size = 0;
        while (is_plain(text[word_size])) {
            word_size++;
        }
        if (size && size + 1 + word_size > MAX_SLUG_BYTES) {
            break;
        }
        if (size && word_size) {
            result[size++] = '-';
        }
        for (size_t i = 0; i < word_size && size < MAX_SLUG_BYTES; i++) {
            result[size++] = (char)(text[i] | 0x20);
        }
        text += word_size ? word_size : 1;
    }
    return size ? result : fallback;
}

static const char *numbered(arena_t *arena, const char *name, int attempt)
{
    return attempt > 1 ? arena_printf(arena, "%s-%d", name, attempt) : name;
}

const char *name_branch(arena_t *arena, const char *title, const char *row_id, int attempt)
{
    size_t id_size = strlen(row_id);
    const char *suffix = row_id + (id_size > SUFFIX_DIGITS ? id_size - SUFFIX_DIGITS : 0);
    const char *name = arena_printf(arena, "slipway/%s-%s", slug(arena, title, "task"), suffix);
    return numbered(arena, name, attempt);
}

const char *name_folder(arena_t *arena, const char *repository_name, int attempt)
{
    return numbered(arena, slug(arena, repository_name, "repository"), attempt);
}

const char *name_digest(arena_t *arena, const char *text)
{
    unsigned char digest[DIGEST_BYTES];
    crypto_generichash(digest, sizeof digest, (const unsigned char *)text, strlen(text), NULL, 0);
    size_t size = 2 * sizeof digest + 1;
    return sodium_bin2hex(arena_alloc(arena, size), size, digest, sizeof digest);
}

bool name_is_object(const char *text)
{
    size_t size = strspn(text, "0123456789abcdef");
    return !text[size] && (size == SHA1_DIGITS || size == SHA256_DIGITS);
}
