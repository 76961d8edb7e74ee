#include "services/workflow-engine/seal.h"

#include "common/bus/keys.h"

#include <sodium.h>
#include <string.h>

enum {
    SEAL_BYTES = KEY_TEXT_SIZE - 1
};

const char *seal_asker(arena_t *arena, const char *secret, const char *launcher_id,
                       const char *query_id, const char *asker)
{
    const char *purpose = arena_printf(arena, "slipway answer %s %zu %s %s", launcher_id,
                                       strlen(query_id), query_id, asker);
    bus_key_t seal = key_derive(secret, purpose);
    return arena_printf(arena, "%s%s", key_format(arena, &seal), asker);
}

const char *seal_open(arena_t *arena, const char *secret, const char *launcher_id,
                      const char *query_id, const char *sealed)
{
    if (strlen(sealed) <= SEAL_BYTES) {
        return NULL;
    }
    const char *asker = sealed + SEAL_BYTES;
    const char *genuine = seal_asker(arena, secret, launcher_id, query_id, asker);
    return sodium_memcmp(genuine, sealed, SEAL_BYTES) == 0 ? asker : NULL;
}
