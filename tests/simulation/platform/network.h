/* common/bus/bus.h on a network that loses, repeats, delays and reorders frames. */
#pragma once

#include <stdint.h>

void network_open(void);
/* Something has come, gone or been cut off. Each bus notices in its own time. */
void network_changed(void);
/* The same on every machine. */
uint64_t hash_text(uint64_t hash, const char *text);
