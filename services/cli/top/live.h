/* `top` in a terminal: drawn again whenever there is news, a key or another size. */
#pragma once

#include "services/cli/top/feeds.h"

/* The queues have been read. Returns when the user quits. */
void live_run(feeds_t *feeds);
