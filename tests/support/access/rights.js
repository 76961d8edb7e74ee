// Who may use each operation. It is written from docs/security.md, and takes nothing from the
// product's own table, so that a mistake there fails the test.

const OPERATOR = ['operator'];
const ONCALL = ['oncall', ...OPERATOR];
const ADMINS = ['admin', ...OPERATOR];
const MEMBERS = ['member', ...ADMINS];
const READERS = ['viewer', 'oncall', ...MEMBERS];

const GRANTS = [
  [
    [...READERS, 'agent'],
    'get_task get_task_conversation get_task_history get_task_plan get_workflow',
  ],
  [
    READERS,
    `list_tasks get_task_timeline get_task_changes get_task_diff read_terminal list_pull_requests
     watch_events list_workflows export_workflow list_workspaces get_workspace list_repositories
     get_repository list_branches list_agent_profiles get_agent_profile list_plugin_views
     get_plugin_view list_activity get_caller`,
  ],
  [[...MEMBERS, 'agent'], 'move_task step_complete create_task_plan update_task_plan'],
  [
    MEMBERS,
    `create_task update_task delete_task start_task message_task withdraw_message answer_permission
     stop_task continue_task archive_task unarchive_task relocate_task recover_task commit_task
     push_task get_task_bundle write_terminal open_pull_request`,
  ],
  [
    ADMINS,
    `create_workflow update_workflow delete_workflow import_workflows create_step update_step
     delete_step create_token list_tokens get_token update_token delete_token`,
  ],
  [
    ONCALL,
    `check list_queues pause resume limit_workspace list_controls list_launchers drain_launcher
     undrain_launcher get_drain list_incidents get_incident list_incident_tasks retry_incident
     get_incident_retry list_retry_outcomes cancel_incident_retry test_webhook
     list_webhook_deliveries get_webhook_delivery resend_webhook`,
  ],
  [
    OPERATOR,
    `create_workspace update_workspace delete_workspace create_repository update_repository
     delete_repository create_agent_profile update_agent_profile delete_agent_profile
     create_plugin_view update_plugin_view delete_plugin_view create_webhook list_webhooks
     get_webhook update_webhook delete_webhook rotate_webhook_secret revoke_launcher
     create_join_token list_join_tokens revoke_join_token get_failure_output list_storm_launchers
     read_storm_journal remove_storm_folder`,
  ],
];

/** The roles that may use an operation, by its name. */
export const RIGHTS = Object.fromEntries(
  GRANTS.flatMap(([roles, names]) => names.split(/\s+/).map((name) => [name, roles])),
);
