/* Tries an agent profile as far as an open session, and never sends a prompt. */
#pragma once

#include "services/launcher/host.h"

typedef struct probe probe_t;

/* Called once, from the loop, when the agent is gone. It may destroy the probe. */
typedef void probe_done_fn(void *context, const CheckReport *report);

/* Both texts and the profile are copied. */
probe_t *probe_start(const host_t *host, const AgentProfile *profile, const char *folder,
                     probe_done_fn *done, void *context);
/* Before `done`, this is only for a launcher that is about to destroy its guardian. */
void probe_destroy(probe_t **probe);
