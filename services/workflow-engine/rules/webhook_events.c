#include "services/workflow-engine/rules/webhook_events.h"

static bool lets_through(const char *const *filter, size_t count, const char *value)
{
    return count == 0 || text_in_list(value, filter, count);
}

/* The title is left out, since by default it is the beginning of the prompt. */
static WebhookData *describe(decision_t *decision, const Workspace *workspace,
                             const event_details_t *details)
{
    WebhookData *data = PROTO_NEW(decision->arena, webhook_data);
    data->task_id = decision->record->id;
    data->external_id = decision->record->external_id;
    data->workspace_id = workspace->id;
    data->workspace_name = workspace->name;
    data->workflow_name = decision->workflow->name;
    data->workflow_step_name = current_step(decision)->name;
    data->session_id = text_or(details->session_id, "");
    data->failure = (Failure *)details->failure;
    data->message_id = text_or(details->message_id, "");
    data->stop_reason = text_or(details->stop_reason, "");
    return data;
}

void webhooks_tell(decision_t *decision, const char *event, event_details_t details)
{
    const Catalog *catalog = decision->moment->catalog;
    if (catalog->n_webhooks == 0 || decision->record->deleted_at) {
        return;
    }
    static const Actor ANYWHERE = {.role = TOKEN__ROLE__OPERATOR};
    const Workspace *workspace =
        catalog_workspace(catalog, &ANYWHERE, decision->record->workspace_id);
    for (size_t i = 0; workspace && !workspace->storm && i < catalog->n_webhooks; i++) {
        const Webhook *webhook = catalog->webhooks[i];
        if (!webhook->disabled && lets_through(webhook->events, webhook->n_events, event) &&
            lets_through(webhook->workspace_ids, webhook->n_workspace_ids, workspace->id)) {
            WebhookDelivery *delivery = PROTO_NEW(decision->arena, webhook_delivery);
            delivery->id = decision_new_id(decision);
            delivery->webhook_id = webhook->id;
            delivery->event = event;
            delivery->created_at = decision->moment->now_us;
            delivery->data = describe(decision, workspace, &details);
            PROTO_PUSH(decision->arena, decision->outcome, deliveries, delivery);
        }
    }
}
