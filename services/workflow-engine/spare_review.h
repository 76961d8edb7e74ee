/* Launchers cannot read the catalog, so each lease tells its launcher which spares to discard. */
#pragma once

#include "common/base/arena.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

/* Says nothing while `catalog` is NULL. */
void spare_review(arena_t *arena, const Catalog *catalog, const Renewal *renewal, Lease *lease);
