import assert from 'node:assert/strict';
import { test } from 'node:test';

import { useStack, waitFor } from '../support/index.js';
import { addWorkflow } from '../support/workflows.js';

const stack = await useStack({ settings: { replicas: 2, launcher_slots: 2 } });
const { api } = stack;

const FILTERS = [
  '',
  'state=created',
  'state=queued',
  'state=waiting',
  'state=completed',
  'waiting_for=wip_slot',
  'has_error=true',
  'has_error=false',
  'needs_attention=true',
  'archived=true',
  'workflow_step_id=Done',
];

/** A list of one page is counted as it stands, and a longer one by the stored counts. */
async function assertTotalsAreRight() {
  for (const filter of FILTERS) {
    const whole = await api.get(`/tasks?limit=1000&${filter}`);
    const first = await api.get(`/tasks?limit=1&${filter}`);
    assert.ok(whole.tasks.length > 1, `${filter} needs several tasks`);
    assert.equal(first.total, whole.tasks.length, filter);
  }
  const [{ count }] = await stack.rows('SELECT count(*) FROM tasks WHERE archived_at IS NULL');
  assert.equal((await api.get('/tasks?limit=1')).total, Number(count));
}

test('totals follow launches, failures, moves, archiving, deleting and a deleted step', async () => {
  const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
  const workflow = await addWorkflow(api, { Full: { wip_limit: 1 }, Doomed: {}, Heir: {} });
  const several = (make) => Promise.all([make(), make(), make()]);
  const create = () => api.post('/tasks', { title: 'task' });
  const createAnd = (action, body) => async () =>
    api.post(`/tasks/${(await create()).id}/${action}`, body);
  const run = (prompt) => async () => api.waitUntilSettled((await stack.launch(agent, prompt)).id);

  await Promise.all([
    several(run('hello')),
    several(run('@exit 1')),
    several(() => workflow.addTask('Full', { title: 'queued' })),
    several(() => workflow.addTask('Doomed', { title: 'moved' })),
    several(createAnd('archive')),
    several(createAnd('move', { workflow_step_id: 'Done' })),
    several(async () => api.delete(`/tasks/${(await create()).id}`)),
  ]);
  await assertTotalsAreRight();

  await api.delete(`${workflow.path}/steps/Doomed?move_to_step_id=Heir`);
  const settled = "SELECT 1 FROM tasks WHERE wake_at IS NOT NULL AND title = 'moved'";
  await waitFor('the moved tasks', async () => (await stack.rows(settled)).length === 0);

  await assertTotalsAreRight();
  assert.equal((await api.get('/tasks?limit=1&workflow_step_id=Heir')).total, 3);
});
