/* Agents' way to the API where no gateway can be reached: a loopback port whose requests go over
 * the bus, through an engine, to a gateway. It carries only requests with an agent's token. */
#pragma once

#include "common/bus/bus.h"

typedef struct agent_relay agent_relay_t;

agent_relay_t *agent_relay_new(const service_t *service, bus_t *bus);
void agent_relay_destroy(agent_relay_t **relay);
const char *agent_relay_url(const agent_relay_t *relay);

/* Both take a NULL relay. */
void agent_relay_take_response(agent_relay_t *relay, const RelayedResponse *response);
void agent_relay_lose_engine(agent_relay_t *relay, const char *engine);
