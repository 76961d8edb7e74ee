/* Finding and killing this process's children.
 *
 * Each child is a subreaper, so its orphans stay below it while it lives. They come to the
 * guardian only once it has died, and so any child that the guardian did not start is to die. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* False if the kernel cannot hand orphans to this process, or cannot list its children. */
bool children_adopt_orphans(void);

/* Sends SIGKILL to each child but those that `spared` accepts, and returns how many it reached. */
size_t children_kill(bool (*spared)(void *context, pid_t id), void *context);
/* Kills and reaps until no descendant is left. */
void children_kill_all(void);
