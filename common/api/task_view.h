/* A task as the API shows it. Pure: the engine's replies and the gateway's reads both use it. */
#pragma once

#include "common/base/arena.h"
#include "proto/records.pb-c.h"

#include <stdbool.h>

/* The view shares memory with the aggregate. */
Task *task_view(arena_t *arena, const TaskAggregate *task);

bool prompt_is_granted(const TaskAggregate *task, const Prompt *prompt);
Session__State session_state(const TaskAggregate *task, const SessionRecord *session);
/* A person has yet to answer one of its permission requests. */
bool session_awaits_permission(const SessionRecord *session);
