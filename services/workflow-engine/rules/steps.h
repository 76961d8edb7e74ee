/* Moving through a workflow: triggers, WIP admission, and what entering a step sets off. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* NULL if entering no step completes a task. */
const Step *workflow_terminal_step(const Workflow *workflow);
/* Another step fills its free slots from this one. */
bool step_feeds_another(const Workflow *workflow, const Step *step);

/* Puts the task in the step. Its on_enter runs when the task settles, once it is admitted. */
void step_enter(decision_t *decision, const Step *step, bool may_auto_start);
/* Leaves the current step for another, and records why. */
void step_move(decision_t *decision, const Step *target, Event__Cause cause);
/* Takes a slot of the current step, or a place in its line. */
void step_seek_slot(decision_t *decision);
/* A slot of this step may be free, for a task in its line or in its feeder. */
void step_offer_slot(decision_t *decision, const char *step_id);

/* Runs the on_enter that is due, if any, or first asks the gate whether an agent may start. */
void step_run_on_enter(decision_t *decision);
/* The part of on_enter that comes after the gate. */
void step_finish_entering(decision_t *decision);
/* The step's work is done, for a step that waits to be told. */
void step_signal(decision_t *decision, const char *handoff);
void step_run_on_turn_start(decision_t *decision);
/* After a turn that completed: the agent's own move, or else the step's trigger. */
void step_run_on_turn_complete(decision_t *decision, SessionRecord *session);

/* The step's entry among the task's visits, or NULL. */
StepVisit *step_visit(const decision_t *decision, const char *step_id);
