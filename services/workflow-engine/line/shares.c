#include "services/workflow-engine/line/shares.h"

#include "common/base/proto.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *workspace_id, const void *share)
{
    return strcmp(workspace_id, ((const share_t *)share)->workspace_id);
}

static int compare_shares(const void *left, const void *right)
{
    return compare_ids(((const share_t *)left)->workspace_id, right);
}

void shares_use_catalog(shares_t *shares, const Catalog *catalog)
{
    shares_t updated = {.count = catalog->n_workspaces, .turns = shares->turns};
    updated.items = memory_new((updated.count + 1) * sizeof(share_t));
    for (size_t i = 0; i < updated.count; i++) {
        const Workspace *workspace = catalog->workspaces[i];
        const share_t *earlier = shares_find(shares, workspace->id);
        share_t *share = &updated.items[i];
        *share = earlier ? *earlier : (share_t){0};
        snprintf(share->workspace_id, ID_TEXT_SIZE, "%s", workspace->id);
        share->max_live_agents = workspace->max_live_agents;
        updated.limited_count += workspace->max_live_agents > 0;
    }
    qsort(updated.items, updated.count, sizeof(share_t), compare_shares);
    shares_free(shares);
    *shares = updated;
}

void shares_free(shares_t *shares)
{
    free(shares->items);
    *shares = (shares_t){0};
}

share_t *shares_find(const shares_t *shares, const char *workspace_id)
{
    return shares->items
               ? bsearch(workspace_id, shares->items, shares->count, sizeof(share_t), compare_ids)
               : NULL;
}

void shares_take_counts(shares_t *shares, const db_query_t *loads, bool limited)
{
    if (!loads) {
        return;
    }
    for (size_t i = 0; !limited && i < shares->count; i++) {
        if (!shares->items[i].max_live_agents) {
            shares->items[i].live_agents = 0;
        }
    }
    arena_t *arena = arena_new();
    for (size_t row = 0; row < db_row_count(loads); row++) {
        const WorkspaceLoad *load = db_row(loads, row, arena, &workspace_load__descriptor);
        share_t *share = shares_find(shares, load->id);
        if (share && limited == (share->max_live_agents > 0)) {
            share->live_agents = load->live_agents;
        }
    }
    arena_destroy(&arena);
}

WorkspaceLoad **shares_limited_loads(const shares_t *shares, arena_t *arena, size_t *count)
{
    WorkspaceLoad **loads = NULL;
    *count = 0;
    for (const share_t *share = shares->items; *count < shares->limited_count; share++) {
        if (share->max_live_agents) {
            WorkspaceLoad *load = PROTO_NEW(arena, workspace_load);
            load->id = share->workspace_id;
            load->live_agents = share->live_agents;
            load->max_live_agents = share->max_live_agents;
            ARENA_PUSH(arena, loads, *count, load);
        }
    }
    return loads;
}

void shares_expect(shares_t *shares, WorkspaceLoad *const *changes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        share_t *share = shares_find(shares, changes[i]->id);
        if (share) {
            share->expected_change += changes[i]->live_agents;
        }
    }
}

void shares_expect_nothing(shares_t *shares)
{
    for (size_t i = 0; i < shares->count; i++) {
        shares->items[i].expected_change = 0;
    }
}

static int32_t expected_agents(const share_t *share)
{
    return share->live_agents + share->expected_change;
}

int32_t share_room(const share_t *share)
{
    return share->max_live_agents ? share->max_live_agents - expected_agents(share) : INT32_MAX;
}

bool share_precedes(const share_t *left, const share_t *right)
{
    return expected_agents(left) != expected_agents(right)
               ? expected_agents(left) < expected_agents(right)
               : left->last_turn < right->last_turn;
}
