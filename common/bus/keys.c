#include "common/bus/keys.h"

#include <sodium.h>
#include <string.h>

bus_key_t key_derive(const char *secret, const char *purpose)
{
    bus_key_t key;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof key.bytes);
    crypto_generichash_update(&state, (const uint8_t *)purpose, strlen(purpose) + 1);
    crypto_generichash_update(&state, (const uint8_t *)secret, strlen(secret));
    crypto_generichash_final(&state, key.bytes, sizeof key.bytes);
    return key;
}

key_pair_t key_pair_of(const bus_key_t *secret_key)
{
    key_pair_t pair = {.secret_key = *secret_key};
    crypto_scalarmult_base(pair.public_key.bytes, secret_key->bytes);
    return pair;
}

key_pair_t keys_of_listeners(const char *secret)
{
    bus_key_t secret_key = key_derive(secret, "slipway bus listener");
    return key_pair_of(&secret_key);
}

bus_credentials_t keys_of_services(const char *secret)
{
    bus_key_t secret_key = key_derive(secret, "slipway bus service");
    return (bus_credentials_t){key_pair_of(&secret_key), keys_of_listeners(secret).public_key};
}

const char *key_format(arena_t *arena, const bus_key_t *key)
{
    return sodium_bin2hex(arena_alloc(arena, KEY_TEXT_SIZE), KEY_TEXT_SIZE, key->bytes, KEY_BYTES);
}

bool key_parse(const char *text, bus_key_t *key)
{
    size_t size = 0;
    return sodium_hex2bin(key->bytes, KEY_BYTES, text, strlen(text), NULL, &size, NULL) == 0 &&
           size == KEY_BYTES;
}
