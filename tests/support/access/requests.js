// A request that works for each operation: its fields, wherever in HTTP each one goes. Whatever a
// request uses up is made anew for it.
import { randomUUID } from 'node:crypto';

import { uniqueName } from '../paths.js';
import { hookFields } from './scene.js';

const named = (fields) => ({ name: uniqueName('name'), ...fields });
const idOf = async (object) => ({ id: (await object).id });
const busy = (fields) => (scene) => ({ task_id: scene.task.id, ...fields });
const idle = (fields) => async (scene) => ({ task_id: (await scene.newTask()).id, ...fields });
const each = (names, request) => names.split(/\s+/).map((name) => [name, request]);

async function planned(scene) {
  const { id } = await scene.newTask();
  await scene.api.request('POST', `/tasks/${id}/plan`, { text: 'first' });
  return { task_id: id, revision: (await scene.api.get(`/tasks/${id}/plan`)).revision };
}

async function secondStep(scene) {
  const workflow = await scene.newWorkflow();
  return { workflow_id: workflow.id, id: workflow.steps[1].id };
}

async function retry(scene) {
  return idOf(scene.api.post(`/ops/incidents/${(await scene.incident()).id}/retry`));
}

function collection(singular, path, fieldsOf) {
  const made = (scene) => idOf(scene.add(path, fieldsOf(scene)));
  return [
    [`create_${singular}`, (scene) => named(fieldsOf(scene))],
    [`update_${singular}`, async (scene) => named(await made(scene))],
    ...each(`get_${singular} delete_${singular}`, made),
  ];
}

const TASKS = [
  ...each(
    `get_task get_task_conversation get_task_history get_task_timeline get_task_changes
     get_task_diff get_task_bundle read_terminal list_pull_requests push_task open_pull_request
     watch_events start_task step_complete`,
    busy(),
  ),
  ...each('delete_task stop_task continue_task archive_task unarchive_task relocate_task', idle()),
  ['create_task', () => ({ title: 'new' })],
  ['update_task', idle({ title: 'renamed' })],
  ['move_task', idle({ workflow_step_id: 'Review' })],
  ['message_task', busy({ text: 'later' })],
  ['commit_task', busy({ message: 'Work', author_name: 'A', author_email: 'a@example.invalid' })],
  ['write_terminal', busy({ columns: 80, rows: 24 })],
  ['answer_permission', (scene) => busy({ message_id: scene.message.id, option_id: 'yes' })(scene)],
  ['recover_task', async (scene) => ({ ...(await scene.failedTask()), action: 'retry_launch' })],
  ['create_task_plan', idle({ text: 'first' })],
  ['get_task_plan', async (scene) => ({ task_id: (await planned(scene)).task_id })],
  ['update_task_plan', async (scene) => ({ ...(await planned(scene)), text: 'second' })],
  [
    'withdraw_message',
    async ({ api, task }) => {
      const queued = await api.post(`/tasks/${task.id}/messages`, { text: 'never mind' });
      return { task_id: task.id, message_id: queued.id };
    },
  ],
];

const CATALOG = [
  ...collection('token', '/tokens', () => ({ role: 'viewer' })),
  ...collection('repository', '/repositories', (scene) => ({ url: scene.origin.url })),
  ...collection('agent_profile', '/agent-profiles', () => ({ command: ['true'] })),
  ...collection('plugin_view', '/plugin-views', (scene) => ({ url: scene.receiver.url })),
  ['list_branches', (scene) => idOf(scene.repository)],
  ['list_workspaces', () => ({ workspace_id: undefined })],
  ['create_workspace', () => named()],
  ['get_workspace', (scene) => idOf(scene.workspace)],
  ['update_workspace', (scene) => named({ id: scene.workspace.id })],
  ['delete_workspace', (scene) => idOf(scene.api.post('/workspaces', named()))],
  ...each('get_workflow export_workflow', (scene) => ({ id: scene.task.workflow_id })),
  ['create_workflow', () => named({ steps: [{ name: 'Only' }] })],
  ['update_workflow', async (scene) => named(await idOf(scene.newWorkflow()))],
  ['delete_workflow', (scene) => idOf(scene.newWorkflow())],
  ['create_step', async (scene) => named({ workflow_id: (await scene.newWorkflow()).id })],
  ['update_step', async (scene) => named(await secondStep(scene))],
  ['delete_step', secondStep],
  [
    'import_workflows',
    () => ({
      version: 2,
      type: 'kandev_workflow',
      workflows: [named({ steps: [{ name: 'Only', position: 0 }] })],
    }),
  ],
];

const OPERATING = [
  [
    'check',
    ({ agent, repository }) => ({ agent_profile_id: agent.id, repository_id: repository.id }),
  ],
  ...each('pause resume', (scene) => ({ agent_profile_id: scene.agent.id })),
  ['limit_workspace', () => ({ max_live_agents: 100 })],
  ['get_failure_output', async (scene) => ({ stamp: (await scene.failedTask()).error_stamp })],
  ...each('get_incident list_incident_tasks retry_incident', (scene) => idOf(scene.incident())),
  ...each('get_incident_retry list_retry_outcomes cancel_incident_retry', retry),
  ...each('get_drain drain_launcher undrain_launcher revoke_launcher', (scene) =>
    idOf(scene.launcher),
  ),
  ['revoke_join_token', (scene) => idOf(scene.api.post('/ops/join-tokens'))],
  ['create_webhook', (scene) => hookFields(scene.receiver)],
  ['update_webhook', async (scene) => named(await idOf(scene.newWebhook()))],
  ...each(
    `get_webhook delete_webhook rotate_webhook_secret test_webhook list_webhook_deliveries
     resend_webhook`,
    (scene) => idOf(scene.newWebhook()),
  ),
  [
    'get_webhook_delivery',
    async (scene) => idOf(scene.api.post(`/webhooks/${(await scene.newWebhook()).id}/test`)),
  ],
  ...each('read_storm_journal remove_storm_folder', (scene) => ({
    id: randomUUID(),
    launcher_id: scene.launcher.id,
  })),
];

const REQUESTS = new Map([...TASKS, ...CATALOG, ...OPERATING]);

/** An operation that is not listed takes no fields. */
export async function requestFor(name, scene) {
  return (await REQUESTS.get(name)?.(scene)) ?? {};
}

/** Those whose request is admitted, and then meets an object in the wrong state for it. */
export const CONFLICTS = {
  answer_permission: 'permission_not_pending',
  commit_task: 'nothing_to_commit',
  continue_task: 'nothing_to_continue',
  open_pull_request: 'branch_not_pushed',
  push_task: 'nothing_to_push',
  read_terminal: 'no_terminal',
  revoke_launcher: 'launcher_has_no_key',
  start_task: 'already_started',
  write_terminal: 'no_terminal',
};
