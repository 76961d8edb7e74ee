/* What each workspace has of the launchers, as this engine believes it.
 *
 * A workspace with a limit has a counter in its row, which every commit checks. The others cost a
 * launch nothing: they are counted only while workspaces compete, and only to take turns fairly. */
#pragma once

#include "common/base/id.h"
#include "common/db/db.h"
#include "proto/records.pb-c.h"

typedef struct {
    char workspace_id[ID_TEXT_SIZE];
    int32_t max_live_agents;
    int32_t live_agents;
    /* How the batch that is being gathered or decided is expected to change that. */
    int32_t expected_change;
    /* Rises with each slot that it is offered. */
    int64_t last_turn;
} share_t;

typedef struct {
    share_t *items; /* in order of id */
    size_t count;
    size_t limited_count;
    int64_t turns;
} shares_t;

/* Makes every earlier pointer to a share invalid. */
void shares_use_catalog(shares_t *shares, const Catalog *catalog);
void shares_free(shares_t *shares);

/* NULL if the catalog has no such workspace. */
share_t *shares_find(const shares_t *shares, const char *workspace_id);
/* Takes WorkspaceLoads, for the workspaces with a limit or for those without. NULL does nothing. */
void shares_take_counts(shares_t *shares, const db_query_t *loads, bool limited);
/* Of the workspaces that have a limit. */
WorkspaceLoad **shares_limited_loads(const shares_t *shares, arena_t *arena, size_t *count);

/* Adds differences in `live_agents` that are not committed yet, until they are forgotten again. */
void shares_expect(shares_t *shares, WorkspaceLoad *const *changes, size_t count);
void shares_expect_nothing(shares_t *shares);

/* How many more agents its limit allows; less than zero after the limit was lowered. */
int32_t share_room(const share_t *share);
/* The one with fewer live agents, or else the one whose last turn was longer ago. */
bool share_precedes(const share_t *left, const share_t *right);
