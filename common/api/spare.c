#include "common/api/spare.h"

#include "common/base/proto.h"

#include <sodium.h>
#include <string.h>

static Spare *spare_new(arena_t *arena, const char *workspace_id, const void *source, size_t size)
{
    Spare *spare = PROTO_NEW(arena, spare);
    spare->workspace_id = workspace_id;
    spare->fingerprint.len = crypto_generichash_BYTES_MIN;
    spare->fingerprint.data = arena_alloc(arena, spare->fingerprint.len);
    crypto_generichash(spare->fingerprint.data, spare->fingerprint.len, source, size, NULL, 0);
    return spare;
}

Spare *spare_of_profile(arena_t *arena, const AgentProfile *profile)
{
    ProtobufCBinaryData packed = proto_pack(arena, profile);
    Spare *spare = spare_new(arena, profile->workspace_id, packed.data, packed.len);
    spare->agent_profile_id = profile->id;
    return spare;
}

Spare *spare_of_repository(arena_t *arena, const Repository *repository)
{
    Spare *spare =
        spare_new(arena, repository->workspace_id, repository->url, strlen(repository->url));
    spare->repository_id = repository->id;
    return spare;
}
