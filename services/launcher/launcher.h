/* The launcher service: it holds a lease, runs what the engines order, and reports back. */
#pragma once

#include "common/service/service.h"

/* Returns the exit code, after a signal has stopped it. Call it before any thread starts. */
int launcher_run(service_t *service);
