/* Starting a child without waiting for it to reach its program.
 *
 * posix_spawn cannot make the child a subreaper, and fork copies page tables. vfork stops the
 * guardian until the child has had its turn on a busy core, while other cores stand idle. So each
 * child runs beside the guardian, in its memory, on a stack of its own. */
#pragma once

#include "common/base/arena.h"
#include "services/launcher/guardian/process.h"

#include <sys/types.h>

/* The child's id, or a negated errno. It takes the arena, which holds all that `spec` points to.
 * All three descriptors must be open and above 2, and may be closed at once.
 *
 * A child that cannot reach its program stores an errno in `start_error` and exits, so that must
 * stay in place until the child is reaped. */
pid_t spawn_child(arena_t **arena, const process_spec_t *spec, int *start_error);
