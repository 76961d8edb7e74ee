#include "services/workflow-engine/rules/failures.h"

#include "common/base/id.h"
#include "common/failure/failure.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"
#include "services/workflow-engine/rules/webhook_events.h"

static Failure *shared_failure(const decision_t *decision)
{
    return failure_of_task(decision->task->failures, decision->task->n_failures);
}

static Failure *own_failure(const decision_t *decision, const SessionRecord *session)
{
    const TaskAggregate *task = decision->task;
    return session ? failure_of_session(task->failures, task->n_failures, session->id) : NULL;
}

/* Makes `state` its failure's latest. The active list stays as failure_active would build it. */
static void append_state(decision_t *decision, Failure *state)
{
    TaskAggregate *task = decision->task;
    state->task_id = decision->record->id;
    state->seq = ++decision->record->failure_count;
    PROTO_PUSH(decision->arena, decision->outcome, failure_states, state);
    for (size_t i = 0; i < task->n_failures; i++) {
        if (text_equal(task->failures[i]->id, state->id)) {
            list_remove((void *)task->failures, &task->n_failures, i);
        }
    }
    if (!state->resolved) {
        PROTO_PUSH(decision->arena, task, failures, state);
    }
}

/* It only shows the cause of the task's failure. */
static bool is_echo(const Failure *failure)
{
    return failure->scope == FAILURE__SCOPE__SESSION && failure->n_recovery_actions == 0;
}

static void tell_webhooks(decision_t *decision, const char *event, const Failure *state)
{
    if (!is_echo(state)) {
        webhooks_tell(decision, event,
                      (event_details_t){.session_id = state->session_id, .failure = state});
    }
}

static const Failure *append_resolved(decision_t *decision, const Failure *failure)
{
    Failure *state = proto_copy_shallow(decision->arena, failure);
    state->recovering = false;
    state->resolved = true;
    append_state(decision, state);
    return state;
}

void failure_resolve(decision_t *decision, const Failure *failure)
{
    if (failure) {
        tell_webhooks(decision, WEBHOOK_TASK_RECOVERED, append_resolved(decision, failure));
    }
}

void failures_restate(decision_t *decision)
{
    const TaskAggregate *task = decision->task;
    if (task->n_failures) {
        append_state(decision,
                     proto_copy_shallow(decision->arena, task->failures[task->n_failures - 1]));
    }
}

static void set_recovering(decision_t *decision, const Failure *failure, bool recovering)
{
    if (failure && failure->recovering != recovering) {
        Failure *state = proto_copy_shallow(decision->arena, failure);
        state->recovering = recovering;
        append_state(decision, state);
    }
}

/* A failed retry stays in the same record. Anything else is a new failure, which replaces it. */
static void record_failure(decision_t *decision, Failure *failure, const Failure *previous)
{
    if (previous && previous->recovering) {
        failure->id = previous->id;
    } else {
        if (previous) {
            append_resolved(decision, previous);
        }
        failure->id = decision_new_id(decision);
    }
    failure->occurred_at = decision->moment->now_us;
    append_state(decision, failure);
    tell_webhooks(decision, WEBHOOK_TASK_FAILED, failure);
    if (failure->scope == FAILURE__SCOPE__SESSION) {
        transcript_add(decision, failure->session_id, MESSAGE__KIND__ERROR, failure->message)
            ->error = failure;
    }
}

static Failure *describe(decision_t *decision, const SessionRecord *session,
                         const FailureFacts *facts)
{
    const TaskRepository *row = task_row(decision->task, facts->task_repository_id);
    const Repository *repository =
        row ? catalog_repository(decision->moment->catalog, decision->record->workspace_id,
                                 row->repository_id)
            : NULL;
    const AgentProfile *profile = session ? session_profile(decision, session) : NULL;
    const LauncherRecord *launcher = task_launcher(decision);
    FailureFacts checked = *facts;
    checked.task_repository_id = row ? row->id : "";
    failure_context_t context = {
        .repository_name = repository ? repository->name : "",
        .profile_name = profile ? profile->name : "",
        .launcher_id = decision->record->launcher_id,
        .launcher_name = launcher ? launcher->name : "",
        .session_id = session ? session->id : "",
        .stranded = facts->cause == FAILURE_FACTS__CAUSE__LAUNCHER_GONE,
        .review_can_end = workflow_terminal_step(decision->workflow) != NULL,
    };
    Failure *failure = failure_describe(decision->arena, &checked, &context);
    failure->stamp = id_valid(facts->error_stamp) ? facts->error_stamp : decision_new_id(decision);
    return failure;
}

void failure_raise(decision_t *decision, const SessionRecord *session, const FailureFacts *facts)
{
    Failure *failure = describe(decision, session, facts);
    const Failure *shared = shared_failure(decision);
    const Failure *own = own_failure(decision, session);
    history_add(decision, EVENT__KIND__FAILED)->detail = failure->cause;
    /* A turn that has begun is no part of a retry: its first event would have ended that. */
    bool retry_failed = shared && shared->recovering && facts->stage != FAILURE_FACTS__STAGE__TURN;
    if (failure->scope == FAILURE__SCOPE__SESSION && !retry_failed) {
        prompts_set_held(decision, session, true);
        record_failure(decision, failure, own);
        return;
    }
    /* A record never changes scope. The task's carries the controls, and a session's that was
     * being retried shows the same cause and ends with it. */
    prompts_set_held(decision, NULL, true);
    if (own && own->recovering) {
        Failure *echo = proto_copy_shallow(decision->arena, failure);
        echo->stamp = decision_new_id(decision);
        echo->scope = FAILURE__SCOPE__SESSION;
        echo->session_id = own->session_id;
        echo->n_recovery_actions = 0;
        record_failure(decision, echo, own);
    }
    failure->scope = FAILURE__SCOPE__TASK;
    failure->session_id = "";
    record_failure(decision, failure, shared);
}

void failure_raise_cause(decision_t *decision, const SessionRecord *session,
                         FailureFacts__Cause cause, const char *ref)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = cause;
    facts.stage = FAILURE_FACTS__STAGE__ADMISSION;
    facts.ref = ref;
    failure_raise(decision, session, &facts);
}

void failures_begin_retry(decision_t *decision, const SessionRecord *session)
{
    set_recovering(decision, own_failure(decision, session), true);
    set_recovering(decision, shared_failure(decision), true);
}

void failure_begin_recovery(decision_t *decision, const Failure *failure)
{
    bool shared = failure == shared_failure(decision);
    set_recovering(decision, failure, true);
    for (size_t i = decision->task->n_failures; shared && i-- > 0;) {
        if (is_echo(decision->task->failures[i])) {
            set_recovering(decision, decision->task->failures[i], true);
        }
    }
}

void failures_retry_succeeded(decision_t *decision, const SessionRecord *session)
{
    const Failure *retried[] = {own_failure(decision, session), shared_failure(decision)};
    for (size_t i = 0; i < COUNT_OF(retried); i++) {
        if (retried[i] && retried[i]->recovering) {
            failure_resolve(decision, retried[i]);
        }
    }
}

void failures_end_abandoned_retries(decision_t *decision)
{
    for (size_t i = decision->task->n_failures; i-- > 0;) {
        const Failure *failure = decision->task->failures[i];
        const SessionRecord *session = task_session(decision->task, failure->session_id);
        bool under_way = prompts_waiting(decision, session, false) ||
                         session_granted_prompt(decision, session) ||
                         decision->record->check == TASK_RECORD__CHECK__REVIEW_DONE;
        if (is_echo(failure) && !shared_failure(decision)) {
            failure_resolve(decision, failure);
        } else if (!under_way) {
            set_recovering(decision, failure, false);
        }
    }
    const Failure *shared = shared_failure(decision);
    if (shared && !shared->recovering) {
        decision->record->proposed_row_id = "";
        decision->record->proposed_base = "";
    }
}

void failures_resolve_session(decision_t *decision, const SessionRecord *session)
{
    failure_resolve(decision, own_failure(decision, session));
}

void failures_leave_step(decision_t *decision)
{
    const Failure *shared = shared_failure(decision);
    if (shared && (shared->category == FAILURE__CATEGORY__PR_ALREADY_CLOSED ||
                   proto_enum_value(&failure_facts__cause__descriptor, shared->cause) ==
                       FAILURE_FACTS__CAUSE__AUTOMATION_LOOP)) {
        failure_resolve(decision, shared);
    }
}
