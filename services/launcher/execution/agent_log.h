/* Puts an agent's own words in the launcher's log, less its credentials. They go nowhere else. */
#pragma once

#include "proto/bus.pb-c.h"

/* Writes each line of `words` after `heading`. `start` tells which values are secret. */
void agent_log(const Order__Start *start, const char *heading, const char *words, size_t size);
