#include "common/api/operations.h"

#define TYPES(from, to) .request = &from##__descriptor, .result = &to##__descriptor
#define SERVED(how, role, success)                                                                 \
    .kind = OPERATION_##how, .least_role = TOKEN__ROLE__##role, .status = (success)

/* Routes are tried in order, so the busiest comes first. */
const operation_t OPERATIONS[] = {
    {"create_task", "POST", "/tasks", TYPES(create_task_request, task), SERVED(COMMAND, MEMBER, 201), .summary = "Create a task, and start its agent if asked"},
    {"list_tasks", "GET", "/tasks", TYPES(list_tasks_request, task_list), SERVED(READ, VIEWER, 200), .summary = "List tasks, newest first"},
    {"get_task", "GET", "/tasks/{task_id}", TYPES(task_request, task), SERVED(READ, VIEWER, 200), .summary = "Get a task"},
    {"update_task", "PATCH", "/tasks/{task_id}", TYPES(update_task_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Change the given fields of a task"},
    {"delete_task", "DELETE", "/tasks/{task_id}", TYPES(task_request, empty), SERVED(COMMAND, MEMBER, 200), .summary = "Stop and delete a task"},
    {"start_task", "POST", "/tasks/{task_id}/start", TYPES(start_task_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Start a task's agent"},
    {"move_task", "POST", "/tasks/{task_id}/move", TYPES(move_task_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Move a task to another step", .required = "workflow_step_id"},
    {"message_task", "POST", "/tasks/{task_id}/messages", TYPES(send_message_request, message), SERVED(COMMAND, MEMBER, 201), .summary = "Send a message to a task's agent", .required = "text"},
    {"get_task_conversation", "GET", "/tasks/{task_id}/messages", TYPES(list_messages_request, message_list), SERVED(READ, VIEWER, 200), .summary = "Read a task's transcript, oldest first"},
    {"withdraw_message", "DELETE", "/tasks/{task_id}/messages/{message_id}", TYPES(message_request, message), SERVED(COMMAND, MEMBER, 200), .summary = "Withdraw a message that is still queued"},
    {"answer_permission", "POST", "/tasks/{task_id}/permission", TYPES(answer_permission_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Answer an agent's request for permission", .required = "message_id option_id"},
    {"stop_task", "POST", "/tasks/{task_id}/cancel", TYPES(session_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Cancel the current turn, and keep its work"},
    {"continue_task", "POST", "/tasks/{task_id}/continue", TYPES(session_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Ask the agent to go on with a turn that was cut short"},
    {"archive_task", "POST", "/tasks/{task_id}/archive", TYPES(task_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Stop a task's agents and take it off the board"},
    {"unarchive_task", "POST", "/tasks/{task_id}/unarchive", TYPES(task_request, task), SERVED(COMMAND, MEMBER, 200), .summary = "Bring an archived task back, with its work"},
    {"get_task_history", "GET", "/tasks/{task_id}/history", TYPES(history_request, history), SERVED(READ, VIEWER, 200), .summary = "Read a task's history, oldest first"},
    {"get_task_bundle", "POST", "/tasks/{task_id}/bundle", TYPES(bundle_request, bundle_piece), SERVED(QUERY, MEMBER, 200), .summary = "Fetch a checkout's work as a git bundle, piece by piece"},
    {"watch_events", "GET", "/events", TYPES(watch_request, task), SERVED(STREAM, VIEWER, 200), .summary = "Follow a task or a workspace as server-sent events"},

    {"list_workflows", "GET", "/workflows", TYPES(list_request, workflow_list), SERVED(READ, VIEWER, 200), .summary = "List workflows"},
    {"get_workflow", "GET", "/workflows/{id}", TYPES(object_request, workflow), SERVED(READ, VIEWER, 200), .summary = "Get a workflow and its steps"},

    {"create_workspace", "POST", "/workspaces", TYPES(workspace_request, workspace), SERVED(COMMAND, OPERATOR, 201), .summary = "Create a workspace", .required = "name"},
    {"list_workspaces", "GET", "/workspaces", TYPES(list_request, workspace_list), SERVED(READ, VIEWER, 200), .summary = "List workspaces"},
    {"get_workspace", "GET", "/workspaces/{id}", TYPES(object_request, workspace), SERVED(READ, VIEWER, 200), .summary = "Get a workspace"},
    {"update_workspace", "PATCH", "/workspaces/{id}", TYPES(workspace_request, workspace), SERVED(COMMAND, OPERATOR, 200), .summary = "Change the given fields of a workspace"},
    {"delete_workspace", "DELETE", "/workspaces/{id}", TYPES(object_request, empty), SERVED(COMMAND, OPERATOR, 200), .summary = "Delete a workspace"},

    {"create_token", "POST", "/tokens", TYPES(token_request, token), SERVED(COMMAND, ADMIN, 201), .summary = "Create a token, whose secret is shown only in this reply", .required = "name role"},
    {"list_tokens", "GET", "/tokens", TYPES(list_request, token_list), SERVED(READ, ADMIN, 200), .summary = "List tokens"},
    {"get_token", "GET", "/tokens/{id}", TYPES(object_request, token), SERVED(READ, ADMIN, 200), .summary = "Get a token"},
    {"update_token", "PATCH", "/tokens/{id}", TYPES(token_request, token), SERVED(COMMAND, ADMIN, 200), .summary = "Change the given fields of a token"},
    {"delete_token", "DELETE", "/tokens/{id}", TYPES(object_request, empty), SERVED(COMMAND, ADMIN, 200), .summary = "Revoke a token"},

    {"create_repository", "POST", "/repositories", TYPES(repository_request, repository), SERVED(COMMAND, OPERATOR, 201), .summary = "Add a repository", .required = "name url"},
    {"list_repositories", "GET", "/repositories", TYPES(list_request, repository_list), SERVED(READ, VIEWER, 200), .summary = "List repositories"},
    {"get_repository", "GET", "/repositories/{id}", TYPES(object_request, repository), SERVED(READ, VIEWER, 200), .summary = "Get a repository"},
    {"update_repository", "PATCH", "/repositories/{id}", TYPES(repository_request, repository), SERVED(COMMAND, OPERATOR, 200), .summary = "Change the given fields of a repository"},
    {"delete_repository", "DELETE", "/repositories/{id}", TYPES(object_request, empty), SERVED(COMMAND, OPERATOR, 200), .summary = "Delete a repository"},

    {"create_agent_profile", "POST", "/agent-profiles", TYPES(agent_profile_request, agent_profile), SERVED(COMMAND, OPERATOR, 201), .summary = "Create an agent profile", .required = "name command"},
    {"list_agent_profiles", "GET", "/agent-profiles", TYPES(list_request, agent_profile_list), SERVED(READ, VIEWER, 200), .summary = "List agent profiles"},
    {"get_agent_profile", "GET", "/agent-profiles/{id}", TYPES(object_request, agent_profile), SERVED(READ, VIEWER, 200), .summary = "Get an agent profile"},
    {"update_agent_profile", "PATCH", "/agent-profiles/{id}", TYPES(agent_profile_request, agent_profile), SERVED(COMMAND, OPERATOR, 200), .summary = "Change the given fields of an agent profile"},
    {"delete_agent_profile", "DELETE", "/agent-profiles/{id}", TYPES(object_request, empty), SERVED(COMMAND, OPERATOR, 200), .summary = "Delete an agent profile"},
};

const size_t OPERATION_COUNT = COUNT_OF(OPERATIONS);
