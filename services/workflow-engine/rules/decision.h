/* A decision while it is being made: the rules change `task` and append to the outcome. */
#pragma once

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/rules/catalog.h"
#include "services/workflow-engine/rules/decide.h"

typedef struct {
    arena_t *arena;
    const input_t *input;
    const moment_t *moment;
    outcome_t *outcome;
    uint64_t seed;
    bool request_recorded; /* an event has the command's key */
    /* The decision's own copy, and short ways to its parts. */
    TaskAggregate *task;
    TaskRecord *record;
    const Workflow *workflow;
    /* More than one session waits to start, and the line watches for only one of them. */
    bool awaits_several;
} decision_t;

/* Makes a copy of `task` the decision's own. */
void decision_adopt(decision_t *decision, const TaskAggregate *task);
const char *decision_new_id(decision_t *decision);
/* The name of whoever asked, or "". */
const char *decision_actor(const decision_t *decision);
bool decision_by_agent(const decision_t *decision);

const Step *current_step(const decision_t *decision);
SessionRecord *task_session(const TaskAggregate *task, const char *session_id);
SessionRecord *primary_session(const decision_t *decision);
TaskRepository *task_row(const TaskAggregate *task, const char *row_id);
/* NULL if it has been deleted. */
const AgentProfile *session_profile(const decision_t *decision, const SessionRecord *session);

/* Each appends a row, and returns it for the caller to fill in. */
Event *history_add(decision_t *decision, Event__Kind kind);
/* Gives a copy of `entry` its place in the transcript. */
Message *transcript_append(decision_t *decision, const Message *entry);
Message *transcript_add(decision_t *decision, const char *session_id, Message__Kind kind,
                        const char *text);
/* An entry that changes an earlier message. */
Message *transcript_amend(decision_t *decision, const char *session_id, const char *message_id,
                          Message__Kind kind);

/* Closes the gap at `index` in an array of pointers. */
void list_remove(void *items, size_t *count, size_t index);
