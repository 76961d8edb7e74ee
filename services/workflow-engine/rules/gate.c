#include "services/workflow-engine/rules/gate.h"

#include "common/api/pull_request_keys.h"
#include "common/base/clock.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"

/* A lookup answers within five seconds, if only to say that it failed. */
#define ASK_AGAIN_US (6 * MICROSECONDS_PER_SECOND)

bool gate_ask(decision_t *decision, TaskRecord__Check purpose)
{
    PullRequestLookup *lookup = PROTO_NEW(decision->arena, pull_request_lookup);
    for (size_t i = 0; i < decision->task->n_repositories; i++) {
        const TaskRepository *row = decision->task->repositories[i];
        PullRequestKey *key = pull_request_key(decision->arena, row,
                                               catalog_repository(decision->moment->catalog,
                                                                  decision->record->workspace_id,
                                                                  row->repository_id));
        if (key) {
            PROTO_PUSH(decision->arena, lookup, keys, key);
        }
    }
    if (lookup->n_keys == 0) {
        return false;
    }
    lookup->task_id = decision->record->id;
    lookup->asked_at = decision->moment->now_us;
    decision->record->check = purpose;
    decision->record->checking_at = lookup->asked_at;
    decision->outcome->lookup = lookup;
    return true;
}

void gate_forget(decision_t *decision)
{
    decision->record->check = TASK_RECORD__CHECK__NO_CHECK;
    decision->record->checking_at = 0;
}

void gate_bypass(decision_t *decision)
{
    if (decision->record->check == TASK_RECORD__CHECK__AUTO_START) {
        decision->record->auto_start_deferred = false;
    }
    gate_forget(decision);
}

static const PullRequest *first_unfinished(const PullRequestLookup *lookup)
{
    for (size_t i = 0; i < lookup->n_pull_requests; i++) {
        PullRequest__State state = lookup->pull_requests[i]->state;
        if (state != PULL_REQUEST__STATE__MERGED && state != PULL_REQUEST__STATE__CLOSED) {
            return lookup->pull_requests[i];
        }
    }
    return NULL;
}

static bool all_terminal(const PullRequestLookup *lookup)
{
    return !lookup->fault && lookup->n_pull_requests > 0 && !first_unfinished(lookup);
}

static void raise_about(decision_t *decision, const PullRequestLookup *lookup,
                        FailureFacts__Cause cause)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = cause;
    facts.stage = FAILURE_FACTS__STAGE__GITHUB;
    const PullRequest *named =
        lookup->n_pull_requests == 1 ? lookup->pull_requests[0] : first_unfinished(lookup);
    if (named) {
        facts.task_repository_id = named->task_repository_id;
        facts.ref = arena_printf(decision->arena, "#%d", named->pr_number);
    }
    failure_raise(decision, NULL, &facts);
}

static void decide_auto_start(decision_t *decision, const PullRequestLookup *lookup)
{
    if (all_terminal(lookup)) {
        decision->record->auto_start_deferred = false;
        /* A person's message that waits is a manual start, and goes ahead. */
        if (!prompts_waiting(decision, NULL, false)) {
            raise_about(decision, lookup, FAILURE_FACTS__CAUSE__PR_ALREADY_CLOSED);
        }
    }
    step_finish_entering(decision);
}

static void decide_review_done(decision_t *decision, const PullRequestLookup *lookup)
{
    const Step *terminal = workflow_terminal_step(decision->workflow);
    gate_forget(decision);
    if (lookup->fault) {
        failure_raise(decision, NULL, lookup->fault);
    } else if (!all_terminal(lookup)) {
        raise_about(decision, lookup, FAILURE_FACTS__CAUSE__PR_NOT_CLOSED);
    } else if (terminal) {
        failures_leave_step(decision);
        step_move(decision, terminal, EVENT__CAUSE__RECOVERY);
    } else {
        raise_about(decision, lookup, FAILURE_FACTS__CAUSE__PR_ALREADY_CLOSED);
    }
}

void gate_take_answer(decision_t *decision, const PullRequestLookup *lookup)
{
    if (!decision->record->check || lookup->asked_at != decision->record->checking_at) {
        return;
    }
    if (decision->record->check == TASK_RECORD__CHECK__AUTO_START) {
        decide_auto_start(decision, lookup);
    } else {
        decide_review_done(decision, lookup);
    }
}

void gate_ask_again(decision_t *decision)
{
    const TaskRecord *record = decision->record;
    bool overdue = record->check && decision->moment->now_us - record->checking_at >= ASK_AGAIN_US;
    if (overdue && !gate_ask(decision, record->check)) {
        PullRequestLookup nothing_to_ask = PULL_REQUEST_LOOKUP__INIT;
        nothing_to_ask.asked_at = record->checking_at;
        gate_take_answer(decision, &nothing_to_ask);
    }
}
