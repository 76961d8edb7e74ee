/* A task's failures: at most one that is shared, and one for each session. Every change appends
 * a state. A failure stays, marked `recovering`, until the retry's agent has answered. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* Records the failure, and holds the prompts that it stops. `session` may be NULL. */
void failure_raise(decision_t *decision, const SessionRecord *session, const FailureFacts *facts);
/* For what the engine itself finds before a launch. */
void failure_raise_cause(decision_t *decision, const SessionRecord *session,
                         FailureFacts__Cause cause, const char *ref);

/* A launch is being tried again for the session, which may be NULL. */
void failures_begin_retry(decision_t *decision, const SessionRecord *session);
/* The same, for the one failure that a recovery request names. */
void failure_begin_recovery(decision_t *decision, const Failure *failure);
void failures_retry_succeeded(decision_t *decision, const SessionRecord *session);
/* A retry that was cancelled or withdrawn leaves its failure as it was. */
void failures_end_abandoned_retries(decision_t *decision);

/* `failure` may be NULL. */
void failure_resolve(decision_t *decision, const Failure *failure);
/* Repeats the newest state, so that the projector looks at the task again: an archived task is in
 * no incident. */
void failures_restate(decision_t *decision);
/* The session has been replaced, and nothing can be retried in it. */
void failures_resolve_session(decision_t *decision, const SessionRecord *session);
/* Some failures only say why this step started no agent. */
void failures_leave_step(decision_t *decision);
