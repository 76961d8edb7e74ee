/* A service's one TCP port. The key of each connection decides which bus hears it. */
#pragma once

#include "common/bus/bus.h"

typedef struct port port_t;

/* Exits with a message unless the settings give a listener a sound bus. */
void port_check_settings(const service_t *service);

/* NULL without --bus-listen. Exits with a message if it cannot listen. Those with the bus secret
 * reach `services`. Other keys reach `launchers`, which needs a guard, or if that is NULL nothing.
 */
port_t *port_open(const service_t *service, bus_t *services, bus_t *launchers);
/* After its buses, which send their last frames through it. */
void port_close(port_t **port);
/* The HOST:PORT that others dial, or "" for no port. */
const char *port_address(const port_t *port);
