#include "common/api/token_secret.h"

#include <sodium.h>
#include <string.h>

enum {
    SECRET_BYTES = 32
};

const char *token_secret_new(arena_t *arena)
{
    uint8_t random[SECRET_BYTES];
    char digits[2 * SECRET_BYTES + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(digits, sizeof digits, random, sizeof random);
    return arena_printf(arena, TOKEN_SECRET_PREFIX "%s", digits);
}

token_hash_t token_secret_hash(const char *secret)
{
    token_hash_t hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const uint8_t *)secret, strlen(secret), NULL,
                       0);
    return hash;
}
