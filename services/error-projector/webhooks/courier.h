/* Delivers webhooks: claims what is due, signs and sends it, and stores how each attempt ended.
 * An attempt is cut off before its claim runs out, so no two projectors send one delivery at once.
 */
#pragma once

#include "common/db/db.h"
#include "common/service/service.h"

typedef struct courier courier_t;

/* It borrows the connection, which must be destroyed first. Exits on a mistake in the settings. */
courier_t *courier_new(const service_t *service, db_t *db);
/* Attempts that are under way are dropped, and made again once their claims have run out. */
void courier_destroy(courier_t **courier);

/* Looks for due deliveries, now or after the look that is under way. */
void courier_wake(courier_t *courier);
