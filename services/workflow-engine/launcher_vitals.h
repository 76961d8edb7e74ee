/* Launchers have no database, so their reports wait here for this engine's next heartbeat. */
#pragma once

#include "services/workflow-engine/engine.h"

typedef struct launcher_vitals launcher_vitals_t;

launcher_vitals_t *launcher_vitals_new(engine_t *engine);
void launcher_vitals_destroy(launcher_vitals_t **reports);

void launcher_vitals_take(launcher_vitals_t *reports, const char *launcher_id,
                          const LauncherVitals *report);
