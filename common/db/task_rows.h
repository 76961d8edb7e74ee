/* How a task's sessions and prompts are laid out in rows.
 *
 * Each row that is written costs PostgreSQL a version and index entries, and each value costs it
 * as much as some hundred bytes do. Most tasks have one session and at most one prompt. So the
 * task's own row holds its first session and one short prompt, and what no statement asks about is
 * packed. The others are in `other_sessions` and `other_prompts`. */
#pragma once

#include "common/base/arena.h"
#include "proto/records.pb-c.h"

SessionRow *session_pack(arena_t *arena, const SessionRecord *session);
SessionRecord *session_unpack(arena_t *arena, const SessionRow *row);

/* A task's parts by where they are stored. They are still the task's own. */
typedef struct {
    const SessionRecord *first_session;
    const Prompt *first_prompt;
    SessionRecord **other_sessions;
    size_t n_other_sessions;
    Prompt **other_prompts;
    size_t n_other_prompts;
} task_layout_t;

task_layout_t task_layout(arena_t *arena, const TaskAggregate *task);
/* A copy of the record that holds the first session and prompt. */
TaskRecord *task_row_pack(arena_t *arena, const TaskRecord *record, const task_layout_t *layout);
/* Moves what the task's record holds to the task's lists, which it puts in order. */
void task_row_unpack(arena_t *arena, TaskAggregate *task);
