/* The pull-request gate: a workflow starts no agent by itself on work that is merged or closed. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* Asks GitHub, for this purpose. False if the task can have no relevant pull request. */
bool gate_ask(decision_t *decision, TaskRecord__Check purpose);
/* The engine that asked may have died. */
void gate_ask_again(decision_t *decision);
void gate_take_answer(decision_t *decision, const PullRequestLookup *lookup);

/* Any answer that is still to come will be ignored. */
void gate_forget(decision_t *decision);
/* A person has taken over, so an automatic start that waits at the gate is dropped. */
void gate_bypass(decision_t *decision);
