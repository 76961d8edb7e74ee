#include "services/workflow-engine/rules/prompts.h"

#include "common/api/task_view.h"
#include "services/workflow-engine/rules/compose.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/sessions.h"
#include "services/workflow-engine/rules/steps.h"

#include <string.h>

static const char CONTINUATION[] = "Your last turn was cut short. Go on from where you stopped.";

static bool belongs_to(const Prompt *prompt, const SessionRecord *session)
{
    return !session || text_equal(prompt->session_id, session->id);
}

/* Until then, which session and settings a prompt will meet is not settled. */
static bool has_entered_step(const decision_t *decision)
{
    return decision->record->admitted && !decision->record->enter_deferred;
}

Prompt *task_prompt(const TaskAggregate *task, const char *prompt_id)
{
    for (size_t i = 0; i < task->n_prompts; i++) {
        if (text_equal(task->prompts[i]->id, prompt_id)) {
            return task->prompts[i];
        }
    }
    return NULL;
}

static Prompt *first_waiting(const decision_t *decision, const SessionRecord *session, bool held)
{
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        Prompt *prompt = decision->task->prompts[i];
        if (belongs_to(prompt, session) && prompt->held == held &&
            !prompt_is_granted(decision->task, prompt)) {
            return prompt;
        }
    }
    return NULL;
}

Prompt *session_next_prompt(const decision_t *decision, const SessionRecord *session)
{
    Prompt *prompt = first_waiting(decision, session, false);
    bool routed =
        prompt && !prompt->trigger_owed && (prompt->pinned || decision->record->session_chosen);
    return routed && has_entered_step(decision) ? prompt : NULL;
}

Prompt *session_granted_prompt(const decision_t *decision, const SessionRecord *session)
{
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        Prompt *prompt = decision->task->prompts[i];
        if (belongs_to(prompt, session) && prompt_is_granted(decision->task, prompt)) {
            return prompt;
        }
    }
    return NULL;
}

bool prompts_waiting(const decision_t *decision, const SessionRecord *session, bool held)
{
    return first_waiting(decision, session, held) != NULL;
}

Prompt *prompt_add(decision_t *decision, Prompt__Origin origin, const char *text)
{
    const TaskAggregate *task = decision->task;
    Prompt *prompt = PROTO_NEW(decision->arena, prompt);
    prompt->id = decision_new_id(decision);
    prompt->task_id = decision->record->id;
    prompt->session_id = decision->record->primary_session_id;
    prompt->seq = task->n_prompts ? task->prompts[task->n_prompts - 1]->seq + 1 : 1;
    prompt->origin = origin;
    prompt->text = text;
    prompt->author = origin == PROMPT__ORIGIN__WORKFLOW ? "workflow" : decision_actor(decision);
    PROTO_PUSH(decision->arena, decision->task, prompts, prompt);
    return prompt;
}

Prompt *prompt_add_description(decision_t *decision)
{
    Prompt *prompt = prompt_add(decision, PROMPT__ORIGIN__USER, decision->record->description);
    prompt->describes = true;
    return prompt;
}

static void put_last_prompt_first(decision_t *decision)
{
    Prompt **prompts = decision->task->prompts;
    size_t others = decision->task->n_prompts - 1;
    Prompt *last = prompts[others];
    last->seq = others ? prompts[0]->seq - 1 : last->seq;
    memmove((void *)(prompts + 1), (void *)prompts, others * sizeof(Prompt *));
    prompts[0] = last;
}

/* A session's first prompt is composed like an automatic one. It can take that one's place if it
 * says the same, or if it has begun its turn. Any other message would hide the description. */
static bool has_stand_in(const decision_t *decision, const SessionRecord *session)
{
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        const Prompt *prompt = decision->task->prompts[i];
        bool reaches_session = !prompt->pinned || (session && belongs_to(prompt, session));
        if (!prompt_is_granted(decision->task, prompt) && !prompt->held &&
            (prompt->describes || (!prompt->trigger_owed && reaches_session))) {
            return true;
        }
    }
    return false;
}

bool prompt_add_automatic(decision_t *decision)
{
    const SessionRecord *session = session_expected(decision);
    bool first = !session || (!session->prompted && !session_in_turn(session));
    const Prompt *held = first_waiting(decision, NULL, true);
    /* A launch that failed or was called off goes again only when a person asks. */
    if (first && held && (held->describes || decision->task->n_failures)) {
        if (!decision->input->command || decision_by_agent(decision)) {
            return false;
        }
        prompts_set_held(decision, NULL, false);
    }
    if (first && has_stand_in(decision, session)) {
        return true;
    }
    Prompt trial = PROMPT__INIT;
    trial.origin = PROMPT__ORIGIN__WORKFLOW;
    const char *text = prompt_compose(decision, session, &trial).text;
    if (text && text_blank(text)) {
        return first && prompts_waiting(decision, NULL, false);
    }
    prompt_add(decision, PROMPT__ORIGIN__WORKFLOW, "");
    if (first) {
        put_last_prompt_first(decision);
    }
    return true;
}

void prompt_add_continuation(decision_t *decision, const SessionRecord *session)
{
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        const Prompt *waiting = decision->task->prompts[i];
        if (waiting->origin == PROMPT__ORIGIN__CONTINUATION && belongs_to(waiting, session)) {
            return;
        }
    }
    Prompt *prompt = prompt_add(decision, PROMPT__ORIGIN__CONTINUATION, CONTINUATION);
    prompt->session_id = session->id;
    prompt->pinned = true;
    put_last_prompt_first(decision);
}

void prompt_transcribe(decision_t *decision, Prompt *prompt)
{
    if (!prompt->transcribed) {
        Message *entry =
            transcript_add(decision, prompt->session_id, MESSAGE__KIND__USER, prompt->text);
        entry->id = prompt->id;
        entry->author = prompt->author;
        prompt->transcribed = true;
    }
}

void prompt_remove(decision_t *decision, const Prompt *prompt)
{
    SessionRecord *session = prompt ? task_session(decision->task, prompt->session_id) : NULL;
    if (session && text_equal(session->granted_prompt_id, prompt->id)) {
        session->granted_prompt_id = "";
    }
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        if (decision->task->prompts[i] == prompt) {
            list_remove((void *)decision->task->prompts, &decision->task->n_prompts, i);
        }
    }
}

Message *prompt_withdraw(decision_t *decision, const Prompt *prompt)
{
    prompt_remove(decision, prompt);
    if (!prompt->transcribed) {
        return NULL;
    }
    Message *entry =
        transcript_amend(decision, prompt->session_id, prompt->id, MESSAGE__KIND__USER);
    entry->status = MESSAGE__STATUS__WITHDRAWN;
    return entry;
}

void prompts_set_held(decision_t *decision, const SessionRecord *session, bool held)
{
    for (Prompt *prompt; (prompt = first_waiting(decision, session, !held));) {
        prompt->held = held;
    }
}

void prompts_drop_automatic(decision_t *decision)
{
    for (size_t i = decision->task->n_prompts; i-- > 0;) {
        const Prompt *prompt = decision->task->prompts[i];
        if (prompt->origin == PROMPT__ORIGIN__WORKFLOW &&
            !prompt_is_granted(decision->task, prompt)) {
            prompt_withdraw(decision, prompt);
        }
    }
}

void prompts_pin(decision_t *decision, const SessionRecord *session)
{
    for (size_t i = 0; session && i < decision->task->n_prompts; i++) {
        Prompt *prompt = decision->task->prompts[i];
        prompt->pinned = prompt->pinned || (belongs_to(prompt, session) && !prompt->held);
    }
}

void prompts_follow_primary(decision_t *decision)
{
    const char *primary_id = decision->record->primary_session_id;
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        Prompt *prompt = decision->task->prompts[i];
        const SessionRecord *owner = task_session(decision->task, prompt->session_id);
        bool stays = prompt_is_granted(decision->task, prompt) ||
                     (prompt->pinned && owner && !owner->ended_at);
        if (stays || text_equal(prompt->session_id, primary_id)) {
            continue;
        }
        prompt->session_id = primary_id;
        prompt->pinned = false;
        if (prompt->transcribed) {
            transcript_amend(decision, primary_id, prompt->id, MESSAGE__KIND__USER);
        }
    }
}

/* A prompt that is first in its queue and lacks its trigger or its session. */
static Prompt *prompt_to_route(const decision_t *decision)
{
    for (size_t i = 0; has_entered_step(decision) && i < decision->task->n_prompts; i++) {
        Prompt *prompt = decision->task->prompts[i];
        const SessionRecord *session = task_session(decision->task, prompt->session_id);
        bool unrouted =
            prompt->trigger_owed || (!prompt->pinned && !decision->record->session_chosen);
        /* A step's own prompt takes its session at once, even from under a running turn. */
        bool waits =
            session && session_in_turn(session) && prompt->origin != PROMPT__ORIGIN__WORKFLOW;
        if (unrouted && !waits && prompt == first_waiting(decision, session, false)) {
            return prompt;
        }
    }
    return NULL;
}

void prompts_route(decision_t *decision)
{
    for (Prompt *prompt; (prompt = prompt_to_route(decision));) {
        if (prompt->trigger_owed) {
            prompt->trigger_owed = false;
            step_run_on_turn_start(decision);
        }
        /* The trigger may have left the task in line for a step, whose settings must then wait.
         * A failure to choose holds every prompt, which ends this loop. */
        if (!prompt->pinned && has_entered_step(decision)) {
            session_for_step(decision);
        }
    }
    /* A step's own prompt enters the transcript when it is composed. */
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        if (decision->task->prompts[i]->origin != PROMPT__ORIGIN__WORKFLOW) {
            prompt_transcribe(decision, decision->task->prompts[i]);
        }
    }
}
