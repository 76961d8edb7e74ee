#include "common/api/agent_token.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/text.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

enum {
    ENCODING = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
    SIGNATURE_BYTES = 16
};

typedef struct {
    uint8_t task_id[ID_BYTES];
    uint8_t session_id[ID_BYTES];
    uint64_t execution_number;
    uint64_t launcher_epoch;
    uint8_t signature[SIGNATURE_BYTES];
} contents_t;

const char *agent_token_make(arena_t *arena, ProtobufCBinaryData key, const char *task_id,
                             const Stamp *stamp)
{
    contents_t contents = {
        .execution_number = htobe64((uint64_t)stamp->execution_number),
        .launcher_epoch = htobe64((uint64_t)stamp->launcher_epoch),
    };
    if (!id_parse(task_id, contents.task_id) || !id_parse(stamp->session_id, contents.session_id)) {
        return "";
    }
    crypto_generichash(contents.signature, SIGNATURE_BYTES, (const uint8_t *)&contents,
                       offsetof(contents_t, signature), key.data, key.len);
    char encoded[sodium_base64_ENCODED_LEN(sizeof contents, ENCODING)];
    sodium_bin2base64(encoded, sizeof encoded, (const uint8_t *)&contents, sizeof contents,
                      ENCODING);
    return arena_printf(arena, AGENT_TOKEN_PREFIX "%s", encoded);
}

bool agent_token_claims(arena_t *arena, const char *token, const char **task_id, Stamp *stamp)
{
    if (!text_starts_with(token, AGENT_TOKEN_PREFIX)) {
        return false;
    }
    const char *encoded = token + strlen(AGENT_TOKEN_PREFIX);
    contents_t contents;
    size_t size = 0;
    if (sodium_base642bin((uint8_t *)&contents, sizeof contents, encoded, strlen(encoded), NULL,
                          &size, NULL, ENCODING) != 0 ||
        size != sizeof contents) {
        return false;
    }
    *task_id = id_format(arena, contents.task_id);
    stamp->session_id = id_format(arena, contents.session_id);
    stamp->execution_number = (int64_t)be64toh(contents.execution_number);
    stamp->launcher_epoch = (int64_t)be64toh(contents.launcher_epoch);
    return true;
}

Problem *agent_token_require(arena_t *arena, const char *authorization)
{
    static const char BEARER[] = "Bearer ";
    if (strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
        text_starts_with(authorization + strlen(BEARER), AGENT_TOKEN_PREFIX)) {
        return NULL;
    }
    return problem_with_hint(
        problem_new(arena, 401, "unauthenticated",
                    "a launcher passes on only requests with an agent's token"),
        "Send others to a gateway.");
}
