#include "services/gateway/reads/reads.h"

#include "common/base/text.h"
#include "services/gateway/monitoring/monitoring.h"

static const struct {
    const char *operation_name;
    read_step_fn *first_step;
} READS[] = {
    {"get_task", read_task},
    {"list_tasks", read_tasks},
    {"get_task_conversation", read_conversation},
    {"get_task_history", read_history},
    {"get_task_timeline", read_timeline},
    {"get_task_plan", read_plan},
    {"list_incidents", read_incidents},
    {"get_incident", read_incident},
    {"list_incident_tasks", read_incident_tasks},
    {"get_incident_retry", read_incident_retry},
    {"list_retry_outcomes", read_retry_outcomes},
    {"list_webhooks", read_webhooks},
    {"get_webhook", read_webhook},
    {"list_webhook_deliveries", read_webhook_deliveries},
    {"get_webhook_delivery", read_webhook_delivery},
    {"get_workspace", read_object},
    {"list_workspaces", read_objects},
    {"get_token", read_object},
    {"list_tokens", read_objects},
    {"get_repository", read_object},
    {"list_repositories", read_objects},
    {"get_agent_profile", read_object},
    {"list_agent_profiles", read_objects},
    {"get_plugin_view", read_object},
    {"list_plugin_views", read_objects},
    {"list_queues", read_queues},
    {"list_launchers", read_launchers},
    {"list_join_tokens", read_join_tokens},
    {"get_caller", read_caller},
    {"list_activity", read_activity},
    {"list_storm_launchers", read_storm_launchers},
    {"get_workflow", read_object},
    {"export_workflow", read_workflow_file},
    {"list_workflows", read_objects},
    {"list_controls", read_controls},
    {"get_drain", read_drain},
};

read_step_fn *reads_first_step(const char *operation_name)
{
    for (size_t i = 0; i < COUNT_OF(READS); i++) {
        if (text_equal(READS[i].operation_name, operation_name)) {
            return READS[i].first_step;
        }
    }
    return NULL;
}

void reads_run(call_t *call)
{
    read_t *read = read_new(call);
    read->first = reads_first_step(call->operation->name);
    read->first(read);
}
