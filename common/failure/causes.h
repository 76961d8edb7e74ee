/* The one table of failure causes, and what is said about each. docs/failures.md is made from it.
 */
#pragma once

#include "common/agents/known_agents.h"
#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>

/* Who was at work. One cause, such as a time-out, needs different words for each. */
typedef enum {
    SITE_ANY,
    SITE_GIT,
    SITE_SETUP,
    SITE_AGENT,
    SITE_GITHUB
} failure_site_t;

/* A hint that a known agent has a better version of. */
typedef enum {
    ADVICE_NONE,
    ADVICE_INSTALL,
    ADVICE_SIGN_IN
} agent_advice_t;

/* In a message, {repository} and {agent} stand for `repository "NAME"` and `agent "NAME"`, or for
 * `the repository` and `the agent`; {ref} stands for ` "NAME"`, or for nothing. */
typedef struct {
    FailureFacts__Cause cause;
    failure_site_t site;
    Failure__Category category;
    bool shared; /* belongs to the task, although its category is generic */
    agent_advice_t advice;
    const char *message;
    const char *hint;
} failure_cause_t;

extern const failure_cause_t FAILURE_CAUSES[];
extern const size_t FAILURE_CAUSE_COUNT;

/* A cause that has no row for this stage gets the words of the unknown cause. */
const failure_cause_t *failure_cause_find(FailureFacts__Cause cause, FailureFacts__Stage stage);
/* Whether such a failure is the task's even when a session set it off. */
bool failure_cause_shared(const failure_cause_t *cause);

typedef enum {
    OFFERED_ALWAYS,
    OFFERED_FOR_A_ROW,
    OFFERED_IF_REVIEW_CAN_END,
    OFFERED_IF_REOPENED,
    OFFERED_IF_STRANDED,
} action_condition_t;

typedef struct {
    Failure__Category category;
    action_condition_t condition;
    const char *name;
} recovery_action_t;

/* In the order in which they are offered. */
extern const recovery_action_t RECOVERY_ACTIONS[];
extern const size_t RECOVERY_ACTION_COUNT;

/* What a person should do about that agent. `advice` is not ADVICE_NONE. */
const char *failure_advice(arena_t *arena, agent_advice_t advice, const known_agent_t *agent);
