/* Agent processes: starting one when a prompt needs it, and what its end means. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

bool session_in_turn(const SessionRecord *session);
/* Its agent is starting, or has been offered a prompt. */
bool session_being_readied(const SessionRecord *session);

/* Starts or offers for each session that has a prompt. True if one must wait, and then the task's
 * `obstacle` says for what. */
bool executions_advance(decision_t *decision);
/* Stops the idle agents. */
void executions_give_way(decision_t *decision);
/* Ends the turn, if there is one, and orders the process stopped. */
void execution_stop(decision_t *decision, SessionRecord *session);
/* The launcher says that the process is gone, and which prompt it wrote last. */
void execution_ended(decision_t *decision, SessionRecord *session, int64_t written_generation,
                     const FailureFacts *failure);
/* Ends the executions of an epoch that is over. */
void executions_notice_lost_launcher(decision_t *decision);
