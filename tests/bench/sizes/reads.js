// Scenarios that change nothing. Each takes an instance, its scene, and the stopwatch to use.
import { COMMON_TEXT, RARE_TEXT } from './fill.js';

const BOARD_PAGE = { brief: true, limit: 30 };
const STATES = ['created', 'queued', 'starting', 'running', 'waiting', 'failed', 'completed'];

const FILTERS = {
  'no filter': {},
  ...Object.fromEntries(STATES.map((state) => [`state ${state}`, { state }])),
  archived: { archived: true },
  'has an error': { has_error: true },
  'needs attention': { needs_attention: true },
  'waits for a permission': { waiting_for: 'permission' },
  mine: { mine: true },
  'search, common': { search: COMMON_TEXT },
  'search, rare': { search: RARE_TEXT },
  'search, rare, archived': { search: RARE_TEXT, archived: true },
  'one old match in a step': { workflow_step_id: 'Review', state: 'created' },
  'the WIP line': { workflow_step_id: 'Limited' },
  'queue paused': { queue: 'paused' },
  'queue wip_slot': { queue: 'wip_slot' },
};

/** The reads that have a goal. */
export const GOALS = [
  ({ rest }, { anyTask }) => rest('get_task', { task_id: anyTask() }),
  ({ rest }) => rest('list_tasks', { ...BOARD_PAGE, workflow_step_id: 'Review' }, 'a board page'),
  ({ rest }, { failedTask }) =>
    rest('get_task', { task_id: failedTask() }, 'with an error summary'),
  ({ rest }) => rest('list_incidents'),
];

export const filteredLists = Object.entries(FILTERS).map(
  ([variant, filter]) =>
    function listTasks({ rest }) {
      return rest('list_tasks', { ...BOARD_PAGE, ...filter }, variant);
    },
);

export async function searchToTheEnd(instance) {
  const beganMs = performance.now();
  await instance.api.list(`/tasks?search=${RARE_TEXT}`, 'tasks');
  instance.record('route', 'list_tasks', 'search, rare, all pages', performance.now() - beganMs);
}

export async function readTasks(instance, scene, call) {
  const task = { task_id: scene.anyTask() };
  await call('get_task', task);
  await call('get_task_conversation', task);
  await call('get_task_history', task);
  await call('get_task_timeline', task);
  await call('list_tasks');
  await call('list_tasks', { cursor: scene.anyTask() }, 'a later page');
  await call('list_tasks', { id_ends_with: task.task_id.slice(-8) }, 'by a short id');
}

export async function readCatalog(instance, scene, call) {
  const lists = ['workflows', 'workspaces', 'tokens', 'repositories', 'agent_profiles'];
  for (const name of [...lists, 'plugin_views', 'webhooks', 'join_tokens']) {
    await call(`list_${name}`);
  }
  await call('get_caller');
  await call('get_workflow', { id: 'Kanban' });
  await call('get_workspace', { id: 'default' });
  await call('get_repository', { id: scene.repository.id });
  await call('get_agent_profile', { id: 'instant' });
}

export async function readOperations(instance, { incident }) {
  const { rest } = instance;
  await rest('list_queues');
  await rest('list_launchers');
  await rest('list_storm_launchers');
  await rest('list_controls');
  await rest('get_incident', { id: incident.id });
  await rest('list_incident_tasks', { id: incident.id });
  await rest('list_activity');
  for (const path of ['/healthz', '/readyz', '/metrics', '/openapi.json']) {
    instance.record('route', path, '', (await instance.exchange('GET', path)).ms);
  }
}

export function readDrain({ rest }, { launcher }) {
  return rest('get_drain', { id: launcher.id });
}

export async function watchTask(instance, scene) {
  const beganMs = performance.timeOrigin + performance.now();
  const stream = await instance.api.events({ task_id: scene.anyTask() });
  const { arrivedMs } = await stream.waitFor({ event: 'task' });
  stream.close();
  instance.record('route', 'watch_events', 'until the task arrives', arrivedMs - beganMs);
}
