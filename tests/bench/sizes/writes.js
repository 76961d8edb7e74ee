// Scenarios that change something. Each leaves the instance about as large as it found it.
import { keys } from '../../support/fake-terminal.js';
import { newName } from './instance.js';

const RESTS = { waiting_for: 'input' };
const TASKS_IN_DELETED_STEP = 20;

export async function liveThroughTask(instance, { instant }, call) {
  const task = await call('create_task', { description: 'Fix it', agent_profile_id: instant.id });
  const act = (operation, fields) => call(operation, { task_id: task.id, ...fields });
  await act('update_task', { title: 'Fix it well' });
  const { revision } = await act('create_task_plan', { text: 'Look first.' });
  await act('update_task_plan', { text: 'Look twice.', revision });
  await act('get_task_plan');
  await act('start_task');
  await instance.reaches(task, RESTS);
  await act('message_task', { text: 'Once more' });
  await instance.reaches(task, RESTS);
  await act('move_task', { workflow_step_id: 'Done' });
  await act('archive_task');
  await act('unarchive_task');
  await act('delete_task');
}

export async function steerTurn(instance, { scripted }, call) {
  const task = await instance.launch(
    scripted,
    '@ask Run it\n@hang',
    {},
    { waiting_for: 'permission' },
  );
  const act = (operation, fields) => call(operation, { task_id: task.id, ...fields });
  const [question] = await instance.api.messages(task.id, 'permission');
  await act('answer_permission', { message_id: question.id, option_id: 'yes' });
  const queued = await act('message_task', { text: 'Never mind' });
  await act('withdraw_message', { message_id: queued.id });
  await act('step_complete');
  await act('stop_task');
  await instance.reaches(task, RESTS);
  await act('delete_task');
}

export async function recoverTask(instance, { failing }, call) {
  const task = await instance.launch(failing, 'Fail', {}, { state: 'failed' });
  const { stamp } = task.status_summary.active_error;
  await call('get_failure_output', { stamp });
  await call('recover_task', { task_id: task.id, action: 'retry_launch', error_stamp: stamp });
  await call('delete_task', { task_id: task.id });
}

export function launchCutShort(instance, { scripted }) {
  return instance.launch(scripted, '@say Half\n@exit 1', {}, { state: 'failed' });
}

export async function continueTurn(instance, scene) {
  const task = await launchCutShort(instance, scene);
  await instance.rest('continue_task', { task_id: task.id });
  await instance.api.delete(`/tasks/${task.id}`);
}

export function launchEdit(instance, { scripted, repository }) {
  const repositories = [{ repository_id: repository.id }];
  return instance.launch(scripted, '@write notes.txt Some work', { repositories });
}

export async function shipWork(instance, scene) {
  const task = await launchEdit(instance, scene);
  const act = (operation, fields) => instance.rest(operation, { task_id: task.id, ...fields });
  await act('get_task_changes');
  await act('get_task_diff');
  await act('get_task_bundle');
  await act('commit_task', {
    message: 'Work',
    author_name: 'A',
    author_email: 'a@example.invalid',
  });
  await act('push_task');
  await act('open_pull_request');
  await act('list_pull_requests');
  await act('relocate_task');
  await instance.rest('list_branches', { id: scene.repository.id });
  await instance.api.delete(`/tasks/${task.id}`);
}

export async function useTerminal(instance, { terminal }) {
  const task = await instance.launch(terminal, '@wait', {}, { state: 'running' });
  await instance.rest('write_terminal', { task_id: task.id, ...keys('x') });
  await instance.rest('read_terminal', { task_id: task.id });
  await instance.api.delete(`/tasks/${task.id}`);
}

/** One scenario for each kind of object that is created, read, renamed and deleted. */
export const catalogObjects = Object.entries({
  workspace: () => ({}),
  token: () => ({ role: 'viewer' }),
  repository: ({ origin }) => ({ url: origin.url }),
  agent_profile: ({ instant }) => ({ command: instant.command }),
  plugin_view: ({ receiver }) => ({ url: receiver.url }),
  workflow: () => ({ steps: [{ name: 'Only' }] }),
}).map(
  ([kind, fieldsOf]) =>
    async function editObject({ rest }, scene) {
      const { id } = await rest(`create_${kind}`, { name: newName('new'), ...fieldsOf(scene) });
      await rest(`get_${kind}`, { id });
      await rest(`update_${kind}`, { id, name: newName('renamed') });
      await rest(`delete_${kind}`, { id });
    },
);

export async function editSteps({ api, rest }, scene) {
  const workflow = await scene.addWorkflow({ First: {}, Second: {} });
  const act = (operation, fields, variant) =>
    rest(operation, { workflow_id: workflow.id, ...fields }, variant);
  await act('create_step', { name: 'Third' });
  await act('update_step', { id: 'Third', wip_limit: 3 });
  await act('delete_step', { id: 'Third' }, 'empty');
  const add = () => workflow.addTask('Second', { title: 'In a step that goes' });
  const tasks = await Promise.all(Array.from({ length: TASKS_IN_DELETED_STEP }, add));
  await act('delete_step', { id: 'Second', move_to_step_id: 'First' }, `${tasks.length} tasks`);
  await Promise.all(tasks.map(({ id }) => api.delete(`/tasks/${id}`)));
  const file = await rest('export_workflow', { id: workflow.id });
  await rest('import_workflows', { file: file.replace(workflow.name, newName('imported')) });
}

export async function useWebhook({ rest }, { receiver }) {
  const { id } = await rest('create_webhook', { name: newName('hook'), url: receiver.url });
  await rest('get_webhook', { id });
  await rest('update_webhook', { id, name: newName('renamed') });
  await rest('rotate_webhook_secret', { id });
  const delivery = await rest('test_webhook', { id });
  await rest('get_webhook_delivery', { id: delivery.id });
  await rest('list_webhook_deliveries', { id });
  await rest('resend_webhook', { id });
  await rest('delete_webhook', { id });
}

export async function useControls({ rest }, { launcher, instant, repository }) {
  await rest('pause', { agent_profile_id: instant.id });
  await rest('resume', { agent_profile_id: instant.id });
  await rest('limit_workspace', { max_live_agents: 1000 });
  await rest('limit_workspace', { max_live_agents: 0 });
  await rest('drain_launcher', { id: launcher.id });
  await rest('undrain_launcher', { id: launcher.id });
  await rest('check', { agent_profile_id: instant.id, repository_id: repository.id });
}

export async function retryIncident({ rest }, { incident }) {
  const { id } = await rest('retry_incident', { id: incident.id });
  await rest('get_incident_retry', { id });
  await rest('list_retry_outcomes', { id });
  await rest('cancel_incident_retry', { id });
}
