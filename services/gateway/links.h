/* The gateway's two connections to the bus, and where their messages go. */
#pragma once

#include "common/bus/bus.h"
#include "services/gateway/gateway.h"

typedef struct links links_t;

/* The gateway's parts are needed only once the loop runs. */
links_t *links_new(gateway_t *gateway);
void links_destroy(links_t **links);

bus_t *links_engines(const links_t *links);
