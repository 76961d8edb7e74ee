/* A launch's phases, from the times at which it passed each mark. */
#pragma once

#include "common/base/arena.h"
#include "proto/records.pb-c.h"

/* The session's latest, without an id. It has none yet while `asked_at` is absent. */
LaunchRecord launch_of(const SessionRecord *session);
/* Appends the session's latest launch, if it has one, to an array in the arena. */
void launch_add_latest(arena_t *arena, LaunchRecord ***launches, size_t *count,
                       const SessionRecord *session);
/* A phase that has not ended lasts until `now_us`. */
Launch *launch_view(arena_t *arena, const LaunchRecord *record, int64_t now_us);
