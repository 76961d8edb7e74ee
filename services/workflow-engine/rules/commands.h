/* What people and agents ask of a task. Each function refuses with a problem, or gives NULL. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* False if the outcome is already known: the task is out of reach, or the command is a repeat. */
bool command_proceeds(decision_t *decision, const Command *command, bool task_present);
Problem *command_apply(decision_t *decision, const Command *command);
const void *command_result(decision_t *decision, const Command *command);

/* In creation.c */
Problem *task_create(decision_t *decision, const Command *command);
Problem *task_update(decision_t *decision, const Command *command);
/* An empty name passes. */
Problem *check_branch(arena_t *arena, const char *field, const char *name);

/* In conversation.c */
Problem *task_start(decision_t *decision, const StartTaskRequest *request);
Problem *task_send(decision_t *decision, const SendMessageRequest *request);
Problem *task_withdraw(decision_t *decision, const MessageRequest *request);
Problem *task_cancel(decision_t *decision, const SessionRequest *request);
Problem *task_continue(decision_t *decision, const SessionRequest *request);

/* In recovery.c */
Problem *task_recover(decision_t *decision, const RecoverTaskRequest *request);

/* In linking.c */
Problem *task_link_pull_request(decision_t *decision, const OpenedPullRequest *opened);

/* In plan.c */
Problem *plan_create(decision_t *decision, const CreatePlanRequest *request);
Problem *plan_update(decision_t *decision, const UpdatePlanRequest *request);
TaskPlan *plan_result(const decision_t *decision, const char *text, int64_t revision);

/* In relocation.c */
Problem *task_relocate(decision_t *decision, const RelocateTaskRequest *request);
