#include "services/workflow-engine/spare_review.h"

#include "common/api/spare.h"
#include "common/base/proto.h"
#include "services/workflow-engine/rules/catalog.h"
#include "services/workflow-engine/rules/placement.h"

static bool is_current(arena_t *arena, const Catalog *catalog, const Spare *spare)
{
    if (*spare->agent_profile_id) {
        const AgentProfile *profile =
            catalog_profile(catalog, spare->workspace_id, spare->agent_profile_id);
        return profile && proto_equal(spare, spare_of_profile(arena, profile));
    }
    const Repository *repository =
        catalog_repository(catalog, spare->workspace_id, spare->repository_id);
    return repository && proto_equal(spare, spare_of_repository(arena, repository));
}

void spare_review(arena_t *arena, const Catalog *catalog, const Renewal *renewal, Lease *lease)
{
    if (!catalog) {
        return;
    }
    LauncherRecord launcher = LAUNCHER_RECORD__INIT;
    launcher.id = renewal->launcher_id;
    lease->draining = placement_is_draining(catalog, &launcher);
    for (size_t i = 0; i < renewal->n_spares; i++) {
        if (!is_current(arena, catalog, renewal->spares[i])) {
            PROTO_PUSH(arena, lease, outdated_spares, renewal->spares[i]);
        }
    }
}
