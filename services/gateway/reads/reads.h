/* The operations that the gateway answers from PostgreSQL. */
#pragma once

#include "services/gateway/reads/read.h"

/* Finishes a call whose operation is a read. */
void reads_run(call_t *call);
/* The first step of that operation, or NULL if it is no read. */
read_step_fn *reads_first_step(const char *operation_name);

read_step_fn read_task, read_tasks, read_conversation, read_history, read_plan, read_timeline;
read_step_fn read_caller;
read_step_fn read_incidents, read_incident, read_incident_tasks;
read_step_fn read_incident_retry, read_retry_outcomes;
read_step_fn read_webhooks, read_webhook, read_webhook_deliveries, read_webhook_delivery;
/* These two serve every collection of the catalog. */
read_step_fn read_object, read_objects;
read_step_fn read_workflow_file;
read_step_fn read_launchers, read_join_tokens;
read_step_fn read_controls, read_drain;
read_step_fn read_activity, read_storm_launchers;
