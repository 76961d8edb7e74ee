#include "common/api/webhook_protocol.h"

#include "common/api/token_secret.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#define SECRET_PREFIX "whsec_"

enum {
    MAX_KEY_BYTES = 64
};

static const char *base64(arena_t *arena, const uint8_t *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(arena_alloc(arena, room), room, bytes, size,
                             sodium_base64_VARIANT_ORIGINAL);
}

const char *webhook_secret_from(arena_t *arena, const char *random_seed)
{
    token_hash_t key = token_secret_hash(random_seed);
    return arena_printf(arena, SECRET_PREFIX "%s", base64(arena, key.bytes, sizeof key.bytes));
}

const char *webhook_body(arena_t *arena, const WebhookDelivery *delivery)
{
    static const WebhookData NO_DATA = WEBHOOK_DATA__INIT;
    buffer_t body = {0};
    buffer_append_text(&body, "{\"type\":");
    transcode_write_text(&body, delivery->event);
    buffer_printf(&body,
                  ",\"timestamp\":\"%s\",\"data\":", clock_format(arena, delivery->created_at));
    transcode_write(&body, delivery->data ? delivery->data : &NO_DATA);
    buffer_append_text(&body, "}");
    return buffer_finish(&body, arena);
}

/* Empty if the secret is not one of ours: no key is better than one that anybody could guess. */
static const char *sign(arena_t *arena, const char *secret, const char *content)
{
    uint8_t key[MAX_KEY_BYTES];
    size_t key_size = 0;
    const char *digits =
        text_starts_with(secret, SECRET_PREFIX) ? secret + strlen(SECRET_PREFIX) : "";
    if (sodium_base642bin(key, sizeof key, digits, strlen(digits), NULL, &key_size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0 ||
        key_size == 0) {
        return "";
    }
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key, key_size);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)content, strlen(content));
    crypto_auth_hmacsha256_final(&state, signature);
    return arena_printf(arena, "v1,%s", base64(arena, signature, sizeof signature));
}

const char *webhook_signatures(arena_t *arena, const Webhook *webhook, const char *delivery_id,
                               int64_t now_us, const char *body)
{
    const char *content = arena_printf(arena, "%s.%" PRId64 ".%s", delivery_id,
                                       now_us / MICROSECONDS_PER_SECOND, body);
    const char *current = sign(arena, webhook->secret, content);
    if (now_us >= webhook->previous_secret_expires_at) {
        return current;
    }
    return arena_printf(arena, "%s %s", current, sign(arena, webhook->previous_secret, content));
}
