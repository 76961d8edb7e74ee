/* Drives an agent that speaks version 1 of the Agent Client Protocol on its standard streams. */
#pragma once

#include "services/launcher/execution/driver.h"

extern const driver_type_t ACP_DRIVER;
