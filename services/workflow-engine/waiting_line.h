/* Tasks that this engine knows to be waiting for a launcher's slot, by priority and then by age.
 * It spares a query for each freed slot. PostgreSQL has the true line, and the sweeper adds from
 * it whatever is missing here. An entry may be out of date, which costs one idle decision. */
#pragma once

#include "common/base/arena.h"
#include "proto/records.pb-c.h"

typedef struct waiting_line waiting_line_t;

waiting_line_t *waiting_line_new(void);
void waiting_line_destroy(waiting_line_t **line);

/* Does nothing if the task is there already, in the same place, or the line is full. */
void waiting_line_add(waiting_line_t *line, const TaskRecord *task);
/* Removes the next task that this launcher could run, and gives its id; or NULL. */
const char *waiting_line_take(waiting_line_t *line, arena_t *arena, const char *launcher_id);

/* Of tasks bound to this launcher, or, for "", to none. */
size_t waiting_line_length(const waiting_line_t *line, const char *launcher_id);
/* When the first of those began to wait, or 0. */
int64_t waiting_line_head_time(const waiting_line_t *line, const char *launcher_id);
