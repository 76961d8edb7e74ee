// A workspace with one of everything, for requests to be aimed at.
import { Repository } from '../git.js';
import { uniqueName } from '../paths.js';
import { waitFor } from '../wait.js';

export const ROLES = ['viewer', 'member', 'admin', 'oncall', 'operator', 'agent'];

/** Its `task` has a checkout, and an agent in mid-turn. `clients` has an Api for each role. */
export async function makeScene(stack, github, receiver) {
  const { api } = stack;
  const workspace = await api.post('/workspaces', { name: uniqueName('team') });
  const inside = { workspace_id: workspace.id };
  const add = (collection, fields) =>
    api.post(collection, { name: uniqueName('name'), ...inside, ...fields });
  const origin = Repository.origin();
  const repository = await add('/repositories', {
    url: origin.url,
    github: github.addRepository(origin).fullName,
  });
  const agent = await stack.addAgent({ profile: inside });
  const repositories = [{ repository_id: repository.id }];
  const { id } = await stack.launch(agent, '@say working\n@wait', { ...inside, repositories });
  const message = await api.waitForMessage(id, { kind: 'agent' });
  const task = await api.get(`/tasks/${id}`);

  const clients = { operator: api, agent: api.as(agent.starts()[0].env.SLIPWAY_TOKEN) };
  for (const role of ['viewer', 'member', 'admin', 'oncall']) {
    clients[role] = await api.asRole(role, role === 'oncall' ? undefined : workspace.id);
  }
  const broken = await add('/agent-profiles', { command: ['no-such-agent'] });
  let firstFailure;
  return {
    ...{ api, workspace, origin, repository, agent, task, message, receiver, clients, add },
    launcher: (await api.get('/ops/launchers')).launchers[0],
    newTask: () => api.post('/tasks', { title: 'idle', ...inside }),
    newWorkflow: () => add('/workflows', { steps: [{ name: 'First' }, { name: 'Second' }] }),
    newWebhook: () => api.post('/webhooks', hookFields(receiver)),
    async failedTask() {
      const { id: failing } = await stack.launch(broken, 'hello', inside);
      const failed = await api.waitForTask(failing, { state: 'failed' });
      return { task_id: failing, error_stamp: failed.status_summary.active_error.stamp };
    },
    async incident() {
      await (firstFailure ??= this.failedTask());
      const list = () => api.get(`/ops/incidents?workspace_id=${workspace.id}`);
      return waitFor('an incident', async () => (await list()).incidents[0]);
    },
  };
}

/** It asks for an event that no task of a scene has. */
export function hookFields(receiver) {
  return { name: uniqueName('hook'), url: receiver.url, events: ['task.completed'] };
}
