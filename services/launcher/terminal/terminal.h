/* Drives the program of a passthrough profile on a pseudo-terminal. */
#pragma once

#include "services/launcher/execution/driver.h"

extern const driver_type_t TERMINAL_DRIVER;
