/* The queue of prompts: first in, first out, one for each turn of a session. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

Prompt *task_prompt(const TaskAggregate *task, const char *prompt_id);
/* The session's prompt that may go next, or NULL. */
Prompt *session_next_prompt(const decision_t *decision, const SessionRecord *session);
/* A NULL session means any. */
Prompt *session_granted_prompt(const decision_t *decision, const SessionRecord *session);
/* Whether any prompt waits that is, or is not, held. A NULL session means any. */
bool prompts_waiting(const decision_t *decision, const SessionRecord *session, bool held);

/* Each joins the primary session's queue. */
Prompt *prompt_add(decision_t *decision, Prompt__Origin origin, const char *text);
Prompt *prompt_add_description(decision_t *decision);
/* The step's own prompt, which goes first to a session that has had none. False if there is nothing
 * to say. */
bool prompt_add_automatic(decision_t *decision);
/* Goes first in the session's queue. */
void prompt_add_continuation(decision_t *decision, const SessionRecord *session);

void prompt_transcribe(decision_t *decision, Prompt *prompt);
void prompt_remove(decision_t *decision, const Prompt *prompt);
/* Removes it, and says so in the transcript. Returns that entry, if it was there. */
Message *prompt_withdraw(decision_t *decision, const Prompt *prompt);

/* A NULL session means all of them. */
void prompts_set_held(decision_t *decision, const SessionRecord *session, bool held);
/* A step's prompt makes no sense once the task has left it. */
void prompts_drop_automatic(decision_t *decision);
/* The prompts that are on their way to this session stay with it, whichever is primary. */
void prompts_pin(decision_t *decision, const SessionRecord *session);
void prompts_follow_primary(decision_t *decision);
/* Runs on_turn_start and chooses the session for each prompt whose turn has come. */
void prompts_route(decision_t *decision);
