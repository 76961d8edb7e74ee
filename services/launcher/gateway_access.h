/* What agents need to reach the gateway. It is worked out once, when the launcher starts. */
#pragma once

#include "common/base/settings.h"
#include "services/launcher/environment.h"

/* The path of `slipway`, which is installed beside the launcher. */
const char *gateway_access_find_cli(arena_t *arena);
/* Puts the gateway's URL in `environment`, or exits with a message if it is no HTTP one. A plain
 * HTTP host is exempted from any proxy, which must not see agents' tokens. */
void gateway_access_prepare(arena_t *arena, settings_t *settings, environment_t *environment);
