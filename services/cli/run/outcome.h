/* When a followed task has come to rest, how that went, and what the user can do next. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>
#include <stdio.h>

/* Nothing more will happen until a person acts. */
bool outcome_is_final(const Task *task);
/* No failure, and the agent ended its turn itself. */
bool outcome_is_success(const Task *task);
/* The failure, if there is one, and the commands that retry or go on. */
void outcome_print(arena_t *arena, FILE *stream, const Task *task);
