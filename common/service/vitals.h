/* What a replica says about itself: its queues and its metrics. */
#pragma once

#include "common/service/service.h"
#include "proto/monitoring.pb-c.h"

/* Everything, as it stands now. */
Vitals *vitals_read(arena_t *arena, const service_t *service);
/* What goes with a heartbeat. A replica that has a port for its metrics is scraped there, so it
 * reports its queues alone. */
Vitals *vitals_report(arena_t *arena, const service_t *service);
