#include "services/workflow-engine/rules/executions.h"

#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/placement.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/turns.h"

bool session_in_turn(const SessionRecord *session)
{
    return session->phase == SESSION_RECORD__PHASE__GRANTED ||
           session->phase == SESSION_RECORD__PHASE__WORKING;
}

bool session_being_readied(const SessionRecord *session)
{
    return session->phase == SESSION_RECORD__PHASE__STARTING ||
           session->phase == SESSION_RECORD__PHASE__OFFERED;
}

int32_t task_live_executions(const TaskAggregate *task)
{
    int32_t count = 0;
    for (size_t i = 0; task && i < task->n_sessions; i++) {
        count += task->sessions[i]->phase != SESSION_RECORD__PHASE__DORMANT;
    }
    return count;
}

static void execution_start(decision_t *decision, SessionRecord *session,
                            const LauncherRecord *launcher)
{
    decision->record->launcher_id = launcher->id;
    decision->record->launcher_epoch = launcher->epoch;
    decision->record->arrangement_owed = false; /* a start restores the checkouts too */
    decision->record->checkouts_released = false;
    session->phase = SESSION_RECORD__PHASE__STARTING;
    session->execution_number++;
    session->launcher_epoch = launcher->epoch;
    session->reports_applied = 0;
    session->terminal =
        session_profile(decision, session)->kind == AGENT_PROFILE__KIND__PASSTHROUGH;
    order_for_phase(decision, session);
}

static bool any_stopping(const TaskAggregate *task)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (task->sessions[i]->phase == SESSION_RECORD__PHASE__STOPPING) {
            return true;
        }
    }
    return false;
}

/* Until a launcher holds something of the task's, any launcher will do. */
static bool has_roots(const TaskAggregate *task)
{
    bool rooted = false;
    for (size_t i = 0; i < task->n_repositories; i++) {
        rooted = rooted || !text_empty(task->repositories[i]->branch);
    }
    for (size_t i = 0; i < task->n_sessions; i++) {
        rooted = rooted || task->sessions[i]->prompt_generation > 0;
    }
    return rooted;
}

static void leave_unless_rooted(decision_t *decision)
{
    if (!has_roots(decision->task) && !task_live_executions(decision->task)) {
        decision->record->launcher_id = "";
        decision->record->arrangement_owed = false;
    }
}

/* False if it must wait. */
static bool try_starting(decision_t *decision, SessionRecord *session, const AgentProfile *profile,
                         int32_t just_taken)
{
    const LauncherRecord *home = task_launcher(decision);
    if (!home || placement_is_draining(decision->moment->catalog, home) ||
        !placement_choose(decision, profile, just_taken)) {
        leave_unless_rooted(decision);
    }
    const LauncherRecord *launcher = placement_choose(decision, profile, just_taken);
    if (launcher) {
        execution_start(decision, session, launcher);
    }
    return launcher != NULL;
}

/* A task stands in one line only: that of a session whose turn can come by itself, if it has one.
 */
static void await(decision_t *decision, const AgentProfile *profile)
{
    decision->awaits_several = decision->record->obstacle != TASK__WAITING_FOR__NOTHING;
    if (!placement_obstacle_passes(decision->record->obstacle)) {
        placement_note_wait(decision, profile);
    }
}

bool executions_advance(decision_t *decision)
{
    int32_t taken = 0;
    placement_note_wait(decision, NULL);
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        SessionRecord *session = decision->task->sessions[i];
        bool idle = session->phase == SESSION_RECORD__PHASE__IDLE;
        /* A successor waits until its predecessor has left the checkouts. */
        if (!(idle || session->phase == SESSION_RECORD__PHASE__DORMANT) ||
            !session_next_prompt(decision, session) || any_stopping(decision->task)) {
            continue;
        }
        const AgentProfile *profile = session_profile(decision, session);
        bool paused = profile && placement_is_paused(decision->moment->catalog, profile);
        if (idle && !paused) {
            session->phase = SESSION_RECORD__PHASE__OFFERED;
            order_for_phase(decision, session);
        } else if (!profile) {
            failure_raise_cause(decision, session, FAILURE_FACTS__CAUSE__PROFILE_NOT_FOUND, "");
        } else if (!paused && try_starting(decision, session, profile, taken)) {
            taken++;
        } else {
            await(decision, profile);
        }
    }
    return decision->record->obstacle != TASK__WAITING_FOR__NOTHING;
}

void executions_give_way(decision_t *decision)
{
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        if (decision->task->sessions[i]->phase == SESSION_RECORD__PHASE__IDLE) {
            execution_stop(decision, decision->task->sessions[i]);
        }
    }
}

void execution_stop(decision_t *decision, SessionRecord *session)
{
    if (session->phase == SESSION_RECORD__PHASE__DORMANT ||
        session->phase == SESSION_RECORD__PHASE__STOPPING) {
        return;
    }
    if (session_in_turn(session)) {
        turn_close(decision, session, STOP_REASON_CANCELLED);
    }
    session->phase = SESSION_RECORD__PHASE__STOPPING;
    order_for_phase(decision, session);
}

static void release(decision_t *decision, SessionRecord *session)
{
    session->phase = SESSION_RECORD__PHASE__DORMANT;
    if (task_live_executions(decision->task) == 0) {
        decision->record->launcher_epoch = 0;
        order_arrangement(decision);
    }
}

/* The agent went away in the middle of a turn, and nobody had asked it to. */
static void cut_short(decision_t *decision, SessionRecord *session, bool with_failure)
{
    bool began = session->phase == SESSION_RECORD__PHASE__WORKING;
    turn_close(decision, session, STOP_REASON_INTERRUPTED);
    session->interrupted = session->interrupted || began;
    prompts_set_held(decision, session, true);
    if (!with_failure) {
        transcript_add(decision, session->id, MESSAGE__KIND__NOTICE,
                       "The turn was cut short because its launcher shut down. "
                       "Continue the task to go on.");
    }
}

void execution_ended(decision_t *decision, SessionRecord *session, int64_t written_generation,
                     const FailureFacts *failure)
{
    bool asked_to_end = session->cancelling || session->phase == SESSION_RECORD__PHASE__STOPPING;
    bool written = written_generation >= session->prompt_generation;
    Prompt *unanswered = session_granted_prompt(decision, session);
    if (unanswered && written && asked_to_end) {
        prompt_remove(decision, unanswered);
    } else if (unanswered) {
        /* Only a prompt that was certainly not written may go again without a person asking. */
        session->granted_prompt_id = "";
        unanswered->composed = true;
        unanswered->held = written || asked_to_end;
        prompts_follow_primary(decision);
    }
    if (session->cancelling) {
        turn_finish(decision, session, STOP_REASON_CANCELLED);
    } else if (session_in_turn(session) && written) {
        cut_short(decision, session, failure != NULL);
    }
    release(decision, session);
    if (failure && !asked_to_end) {
        failure_raise(decision, session, failure);
    }
}

void executions_notice_lost_launcher(decision_t *decision)
{
    TaskRecord *record = decision->record;
    const LauncherRecord *launcher = task_launcher(decision);
    if (!record->launcher_epoch || (launcher && launcher->epoch == record->launcher_epoch)) {
        return;
    }
    decision->outcome->lost_epoch = record->launcher_epoch;
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        SessionRecord *session = decision->task->sessions[i];
        bool began = session->phase == SESSION_RECORD__PHASE__WORKING;
        FailureFacts facts = FAILURE_FACTS__INIT;
        facts.cause =
            began ? FAILURE_FACTS__CAUSE__LAUNCHER_LOST : FAILURE_FACTS__CAUSE__DELIVERY_UNCERTAIN;
        facts.stage = began ? FAILURE_FACTS__STAGE__TURN : FAILURE_FACTS__STAGE__PROMPT;
        if (session->phase != SESSION_RECORD__PHASE__DORMANT) {
            execution_ended(decision, session, session->prompt_generation,
                            session_in_turn(session) ? &facts : NULL);
        }
    }
    leave_unless_rooted(decision);
}
