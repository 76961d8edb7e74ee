#include "common/bus/join_token.h"

#include "common/base/id.h"
#include "common/base/text.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

#define ALPHABET sodium_base64_VARIANT_URLSAFE_NO_PADDING

enum {
    SIGNATURE_BYTES = 16
};

typedef struct {
    bus_key_t engine_key;
    uint8_t id[ID_BYTES];
    uint8_t offline;
    uint8_t signature[SIGNATURE_BYTES];
} contents_t;

const char *join_token_make(arena_t *arena, const char *secret, const char *id, bool offline)
{
    contents_t contents = {.engine_key = keys_of_listeners(secret).public_key, .offline = offline};
    bool valid = id_parse(id, contents.id);
    assert(valid);
    bus_key_t key = key_derive(secret, "slipway join token");
    crypto_generichash(contents.signature, SIGNATURE_BYTES, (const uint8_t *)&contents,
                       offsetof(contents_t, signature), key.bytes, KEY_BYTES);
    char text[sodium_base64_ENCODED_LEN(sizeof contents, ALPHABET)];
    sodium_bin2base64(text, sizeof text, (const uint8_t *)&contents, sizeof contents, ALPHABET);
    return arena_printf(arena, JOIN_TOKEN_PREFIX "%s", text);
}

bool join_token_read(arena_t *arena, const char *token, join_claims_t *claims)
{
    if (!text_starts_with(token, JOIN_TOKEN_PREFIX)) {
        return false;
    }
    const char *text = token + strlen(JOIN_TOKEN_PREFIX);
    contents_t contents;
    size_t size = 0;
    if (sodium_base642bin((uint8_t *)&contents, sizeof contents, text, strlen(text), NULL, &size,
                          NULL, ALPHABET) != 0 ||
        size != sizeof contents) {
        return false;
    }
    *claims = (join_claims_t){id_format(arena, contents.id), contents.offline, contents.engine_key};
    return true;
}

bool join_token_verify(arena_t *arena, const char *secret, const char *token, join_claims_t *claims)
{
    if (!join_token_read(arena, token, claims)) {
        return false;
    }
    const char *genuine = join_token_make(arena, secret, claims->id, claims->offline);
    return strlen(token) == strlen(genuine) && sodium_memcmp(token, genuine, strlen(token)) == 0;
}
