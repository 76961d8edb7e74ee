#include "services/workflow-engine/rules/orders.h"

#include "common/api/agent_token.h"
#include "services/workflow-engine/rules/archive.h"
#include "services/workflow-engine/rules/prompts.h"

const LauncherRecord *task_launcher(const decision_t *decision)
{
    for (size_t i = 0; i < decision->moment->launcher_count; i++) {
        const LauncherRecord *launcher = decision->moment->launchers[i];
        if (launcher->epoch && text_equal(launcher->id, decision->record->launcher_id)) {
            return launcher;
        }
    }
    return NULL;
}

static Order *add_order(decision_t *decision, const SessionRecord *session, Order__KindCase kind)
{
    const LauncherRecord *launcher = task_launcher(decision);
    Order *order = PROTO_NEW(decision->arena, order);
    order->task_id = decision->record->id;
    order->kind_case = kind;
    order->stamp = PROTO_NEW(decision->arena, stamp);
    if (session) {
        order->stamp->session_id = session->id;
        order->stamp->execution_number = session->execution_number;
        order->stamp->prompt_generation = session->prompt_generation;
    }
    /* It has none while a lost launcher's executions are being ended, one after another, or if the
     * task was read amid another engine's commit. */
    if (launcher) {
        order->renewal = launcher->renewal;
        order->stamp->launcher_epoch = launcher->epoch;
        PROTO_PUSH(decision->arena, decision->outcome, orders, order);
    }
    return order;
}

static Workbench *workbench_of(const decision_t *decision)
{
    Workbench *workbench = PROTO_NEW(decision->arena, workbench);
    workbench->generation = decision->record->checkout_generation;
    workbench->title = decision->record->title;
    for (size_t i = 0; i < decision->task->n_repositories; i++) {
        CheckoutPlan *plan = PROTO_NEW(decision->arena, checkout_plan);
        plan->row = decision->task->repositories[i];
        plan->repository = (Repository *)catalog_repository(
            decision->moment->catalog, decision->record->workspace_id, plan->row->repository_id);
        if (plan->repository && text_equal(plan->row->id, decision->record->proposed_row_id)) {
            plan->row = proto_copy_shallow(decision->arena, plan->row);
            plan->row->base_branch = decision->record->proposed_base;
            plan->repository = proto_copy_shallow(decision->arena, plan->repository);
            plan->repository->default_branch = "";
        }
        if (plan->repository) {
            PROTO_PUSH(decision->arena, workbench, checkouts, plan);
        }
    }
    return workbench;
}

static AgentSettings *settings_of(const decision_t *decision, const SessionRecord *session)
{
    const AgentProfile *profile = session_profile(decision, session);
    AgentSettings *settings = PROTO_NEW(decision->arena, agent_settings);
    settings->model = text_or(session->model, profile ? profile->model : "");
    settings->mode = text_or(session->mode, profile ? profile->mode : "");
    settings->plan_mode = session->plan_mode;
    settings->config_options =
        proto_copy_map(decision->arena, session->config_options, session->n_config_options,
                       &agent_settings__config_options_entry__descriptor);
    settings->n_config_options = session->n_config_options;
    return settings;
}

static void order_start(decision_t *decision, const SessionRecord *session)
{
    Order__Start *start = PROTO_NEW(decision->arena, order__start);
    start->workbench = workbench_of(decision);
    start->profile = (AgentProfile *)session_profile(decision, session);
    start->settings = settings_of(decision, session);
    start->conversation = session->prompted ? session->conversation : "";
    Order *order = add_order(decision, session, ORDER__KIND_START);
    start->agent_token =
        agent_token_make(decision->arena, decision->moment->catalog->deployment->agent_token_key,
                         order->task_id, order->stamp);
    order->start = start;
}

static void order_offer(decision_t *decision, const SessionRecord *session)
{
    Order__Offer *offer = PROTO_NEW(decision->arena, order__offer);
    offer->settings = settings_of(decision, session);
    add_order(decision, session, ORDER__KIND_OFFER)->offer = offer;
}

static void order_grant(decision_t *decision, const SessionRecord *session)
{
    const Prompt *prompt = session_granted_prompt(decision, session);
    if (prompt) {
        Order__Grant *grant = PROTO_NEW(decision->arena, order__grant);
        grant->nonce = session->grant_nonce;
        grant->text = prompt->text;
        add_order(decision, session, ORDER__KIND_GRANT)->grant = grant;
    }
}

/* ORDER__KIND__NOT_SET if the session waits for no order. */
static Order__KindCase order_owed(const SessionRecord *session)
{
    if (session->cancelling) {
        return ORDER__KIND_CANCEL;
    }
    switch (session->phase) {
    case SESSION_RECORD__PHASE__STARTING:
        return session->reports_applied ? ORDER__KIND__NOT_SET : ORDER__KIND_START;
    case SESSION_RECORD__PHASE__OFFERED:
        return ORDER__KIND_OFFER;
    case SESSION_RECORD__PHASE__GRANTED:
        return ORDER__KIND_GRANT;
    case SESSION_RECORD__PHASE__STOPPING:
        return ORDER__KIND_STOP;
    default:
        return ORDER__KIND__NOT_SET;
    }
}

void order_for_phase(decision_t *decision, const SessionRecord *session)
{
    Order__KindCase kind = order_owed(session);
    if (kind == ORDER__KIND_START) {
        order_start(decision, session);
    } else if (kind == ORDER__KIND_OFFER) {
        order_offer(decision, session);
    } else if (kind == ORDER__KIND_GRANT) {
        order_grant(decision, session);
    } else if (kind == ORDER__KIND_CANCEL) {
        add_order(decision, session, kind)->cancel = PROTO_NEW(decision->arena, order__cancel);
    } else if (kind == ORDER__KIND_STOP) {
        add_order(decision, session, kind)->stop = PROTO_NEW(decision->arena, order__stop);
    }
}

void order_permit(decision_t *decision, const SessionRecord *session,
                  const PendingPermission *permission)
{
    Order__Permit *permit = PROTO_NEW(decision->arena, order__permit);
    permit->message_id = permission->message_id;
    permit->option_id = permission->answer;
    add_order(decision, session, ORDER__KIND_PERMIT)->permit = permit;
}

bool task_is_discarded(const decision_t *decision)
{
    const Catalog *catalog = decision->moment->catalog;
    for (size_t i = 0; decision->record->deleted_at && i < catalog->n_workspaces; i++) {
        if (text_equal(catalog->workspaces[i]->id, decision->record->workspace_id)) {
            return catalog->workspaces[i]->storm;
        }
    }
    return false;
}

void order_arrangement(decision_t *decision)
{
    if (decision->record->arrangement_owed && task_launcher(decision) &&
        !task_live_executions(decision->task)) {
        Order__Arrange *arrange = PROTO_NEW(decision->arena, order__arrange);
        arrange->workbench = workbench_of(decision);
        arrange->shelved = task_is_shelved(decision->record);
        arrange->discarded = task_is_discarded(decision);
        add_order(decision, NULL, ORDER__KIND_ARRANGE)->arrange = arrange;
    }
}

bool orders_unconfirmed(const decision_t *decision)
{
    bool unconfirmed = false;
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        const SessionRecord *session = decision->task->sessions[i];
        unconfirmed = unconfirmed || order_owed(session) != ORDER__KIND__NOT_SET;
        for (size_t j = 0; j < session->n_permissions; j++) {
            unconfirmed = unconfirmed || !text_empty(session->permissions[j]->answer);
        }
    }
    return unconfirmed;
}

void orders_repeat(decision_t *decision)
{
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        const SessionRecord *session = decision->task->sessions[i];
        order_for_phase(decision, session);
        for (size_t j = 0; j < session->n_permissions; j++) {
            if (!text_empty(session->permissions[j]->answer)) {
                order_permit(decision, session, session->permissions[j]);
            }
        }
    }
    order_arrangement(decision);
}
