#include "services/workflow-engine/rules/permissions.h"

#include "common/base/buffer.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/limits.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/webhook_events.h"

void permission_open(decision_t *decision, SessionRecord *session, Message *entry)
{
    if (!session_in_turn(session) || session->cancelling ||
        session->n_permissions >= MAX_PENDING_PERMISSIONS) {
        entry->status = MESSAGE__STATUS__EXPIRED;
        return;
    }
    PendingPermission *permission = PROTO_NEW(decision->arena, pending_permission);
    permission->message_id = entry->id;
    for (size_t i = 0; i < entry->n_options; i++) {
        PROTO_PUSH(decision->arena, permission, choices, entry->options[i]->option_id);
    }
    PROTO_PUSH(decision->arena, session, permissions, permission);
    webhooks_tell(decision, WEBHOOK_PERMISSION_REQUESTED,
                  (event_details_t){.session_id = session->id, .message_id = entry->id});
}

static Problem *refuse_option(arena_t *arena, const PendingPermission *permission,
                              const char *option_id)
{
    buffer_t choices = {0};
    for (size_t i = 0; i < permission->n_choices; i++) {
        buffer_printf(&choices, "%s\"%s\"", i ? ", " : "", permission->choices[i]);
    }
    return problem_invalid(arena, "option_id", "\"%s\" is not among the request's options: %s",
                           option_id, buffer_finish(&choices, arena));
}

static Problem *answer(decision_t *decision, const SessionRecord *session,
                       PendingPermission *permission, const char *option_id)
{
    if (text_empty(option_id) ||
        !text_in_list(option_id, permission->choices, permission->n_choices)) {
        return refuse_option(decision->arena, permission, option_id);
    }
    permission->answer = option_id;
    Message *entry =
        transcript_amend(decision, session->id, permission->message_id, MESSAGE__KIND__PERMISSION);
    entry->status = MESSAGE__STATUS__ANSWERED;
    entry->answer = option_id;
    entry->author = decision_actor(decision);
    Event *event = history_add(decision, EVENT__KIND__PERMISSION_ANSWERED);
    event->message_id = permission->message_id;
    event->detail = option_id;
    order_permit(decision, session, permission);
    return NULL;
}

Problem *permission_answer(decision_t *decision, const AnswerPermissionRequest *request)
{
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        const SessionRecord *session = decision->task->sessions[i];
        for (size_t j = 0; j < session->n_permissions; j++) {
            PendingPermission *permission = session->permissions[j];
            if (text_equal(permission->message_id, request->message_id) &&
                text_empty(permission->answer)) {
                return answer(decision, session, permission, request->option_id);
            }
        }
    }
    Problem *problem = problem_new(decision->arena, 409, "permission_not_pending",
                                   "message \"%s\" is not a request that waits for an answer",
                                   request->message_id);
    problem->field = "message_id";
    return problem;
}

static void close_permission(decision_t *decision, SessionRecord *session, size_t index)
{
    const PendingPermission *permission = session->permissions[index];
    if (text_empty(permission->answer)) {
        transcript_amend(decision, session->id, permission->message_id, MESSAGE__KIND__PERMISSION)
            ->status = MESSAGE__STATUS__EXPIRED;
    }
    list_remove((void *)session->permissions, &session->n_permissions, index);
}

void permission_settle(decision_t *decision, SessionRecord *session, const char *message_id)
{
    for (size_t i = 0; i < session->n_permissions; i++) {
        if (text_equal(session->permissions[i]->message_id, message_id)) {
            close_permission(decision, session, i);
        }
    }
}

void permissions_expire(decision_t *decision, SessionRecord *session)
{
    while (session->n_permissions) {
        close_permission(decision, session, 0);
    }
}
