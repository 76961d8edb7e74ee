// What happens to others while one workspace, or one client, asks for too much.
import assert from 'node:assert/strict';
import net from 'node:net';
import { test } from 'node:test';

import { assertProblem } from '../support/api.js';
import { useStack, waitFor } from '../support/index.js';
import { Mcp } from '../support/mcp.js';

const MAX_REQUESTS = 100;
const SHARE = 80;

const stack = await useStack({ settings: { max_requests: MAX_REQUESTS, launcher_slots: 1 } });
const { api } = stack;
await api.post('/workspaces', { name: 'loud' });
const [loud, quiet] = [await api.asRole('member', 'loud'), await api.asRole('member')];

async function waitingCommands() {
  const { queues } = await api.get('/ops/queues');
  return queues.find(({ queue }) => queue === 'commands').depth;
}

test('overload is a 429 for the workspace that causes it, and the CLI waits it out', async () => {
  stack.signal('workflow-engine', 'SIGSTOP');
  let accepted, cli;
  try {
    accepted = Array.from({ length: SHARE }, () => loud.post('/tasks', { title: 'loud' }));
    await waitFor('the share to be taken', async () => (await waitingCommands()) === SHARE);

    const refusal = await loud.request('POST', '/tasks', { title: 'refused' });
    assertProblem(refusal, { status: 429, code: 'too_many_requests' });
    assert.equal(refusal.headers['retry-after'], '1');
    const call = { name: 'create_task', arguments: { title: 'refused' } };
    const overMcp = await new Mcp(loud).send('tools/call', call);
    assert.deepEqual([overMcp.status, overMcp.headers['retry-after']], [429, '1']);
    assert.equal(overMcp.body.error.code, 429);
    assert.equal(overMcp.body.error.data.code, 'too_many_requests');

    accepted.push(quiet.post('/tasks', { title: 'quiet' }));
    await waitFor('room for another', async () => (await waitingCommands()) === SHARE + 1);
    const env = { SLIPWAY_URL: stack.url, SLIPWAY_TOKEN: loud.token };
    cli = stack.cliJson(['task', 'list'], { env });
    await waitFor('the CLI to be refused', async () => {
      const { queues } = await api.get('/ops/queues');
      return queues.find(({ queue }) => queue === 'requests').refused > 2;
    });
  } finally {
    stack.signal('workflow-engine', 'SIGCONT');
  }

  await Promise.all([...accepted, cli]);
  const stored = await stack.rows('SELECT title, count(*) FROM tasks GROUP BY 1 ORDER BY 1');
  assert.deepEqual(stored, [
    { title: 'loud', count: SHARE },
    { title: 'quiet', count: 1 },
  ]);
});

test("a board's reader that has stopped reading costs another nothing", async () => {
  const stalled = net.connect(stack.port, '127.0.0.1').pause();
  stalled.write(
    `GET /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${quiet.token}\r\n\r\n`,
  );
  const reader = await quiet.events();
  const congested = async () => {
    const { queues } = await api.get('/ops/queues');
    return queues.find(({ queue }) => queue === 'event_streams').oldest_age_ms > 300;
  };
  try {
    await waitFor('the stalled stream to back up', async () => {
      const create = () =>
        quiet.post('/tasks', { title: 'large', description: 'x'.repeat(200_000) });
      await Promise.all([create(), create(), create()]);
      return congested();
    });

    // A task that falls into that burst reaches even a quick reader as a `reset`.
    await waitFor('a later task to reach the other reader', async () => {
      await quiet.post('/tasks', { title: 'after' });
      return reader.events.some(({ data }) => data.title === 'after');
    });

    assert.ok(await congested());
  } finally {
    stalled.destroy();
    reader.close();
  }
});

test('a new engine finds the line, and lets a quiet workspace go before a backlog', async () => {
  const hog = await stack.addInstantAgent({ profile: { workspace_id: 'loud' }, logsText: false });
  const guest = await stack.addInstantAgent();
  await api.post('/ops/pause');
  for (let round = 0; round < 3; round++) {
    const launch = () => stack.launch(hog, 'backlog', { workspace_id: 'loud' });
    await Promise.all(Array.from({ length: 50 }, launch));
  }
  await stack.launch(guest, 'last to come');

  await stack.kill('workflow-engine');
  await api.post('/ops/resume');

  await waitFor('the backlog to run', () => hog.prompts().length === 150);
  const [{ timeNs }] = guest.prompts();
  const before = hog.prompts().filter((prompt) => prompt.timeNs < timeNs).length;
  assert.ok(before < 75, `${before} of the backlog went first`);
});
