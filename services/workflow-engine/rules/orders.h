/* Orders for the task's launcher. Each is built from the task's rows alone, so any engine can
 * send it again. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* The launcher that has the task's checkouts, if it has a live epoch. */
const LauncherRecord *task_launcher(const decision_t *decision);
/* It was a storm's and is deleted, so none of its work is kept. */
bool task_is_discarded(const decision_t *decision);

/* What the session's phase calls for: Start, Offer, Grant, Cancel or Stop. */
void order_for_phase(decision_t *decision, const SessionRecord *session);
void order_permit(decision_t *decision, const SessionRecord *session,
                  const PendingPermission *permission);
/* Does nothing while the task has agents, or its launcher is away. */
void order_arrangement(decision_t *decision);

/* Some order has no report yet to show that it arrived. */
bool orders_unconfirmed(const decision_t *decision);
void orders_repeat(decision_t *decision);
