import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { FakeAgent, Repository, temporaryFolder, useStack } from '../support/index.js';

// Not the default folder, so every command here finds the instance through the link left there.
const stack = await useStack({ dataDir: path.join(temporaryFolder('elsewhere'), 'data') });

async function printed(args, options) {
  const result = await stack.cli(args, options);
  assert.equal(result.status, 0, result.output);
  return result.stdout;
}

async function refusal(args, options) {
  const result = await stack.cli([...args, '--json'], options);
  assert.notEqual(result.status, 0);
  return JSON.parse(result.stdout);
}

test("the operator's token goes only to its own instance, and never from an agent", async () => {
  const list = ['task', 'list'];
  await printed(list, { env: { SLIPWAY_URL: `${stack.url}/` } });
  const otherAddress = { SLIPWAY_URL: `${stack.url}/other` };
  assert.equal((await refusal(list, { env: otherAddress })).code, 'token_missing');
  const inAgent = { SLIPWAY_URL: stack.url, SLIPWAY_TASK_ID: 'some-task' };
  assert.equal((await refusal(list, { env: inAgent })).code, 'token_missing');
});

test('a task is created, changed, moved, archived and deleted by its short id', async () => {
  const { id } = await stack.cliJson(['task', 'create', 'Tidy up', '--priority', '3']);
  const short = id.slice(-8);
  assert.match(await printed(['task', 'list']), new RegExp(`^${short} +created +Backlog`, 'm'));

  const updated = await stack.cliJson(['task', 'update', short, '--priority', '0']);
  assert.deepEqual([updated.priority, updated.description], [0, 'Tidy up']);
  assert.match(await printed(['task', 'move', short, 'Done']), /completed, in Done/);
  assert.match(await printed(['task', 'history', short]), /operator +moved +Backlog → Done/);
  assert.deepEqual(
    await stack.cliJson(['task', 'show', short]),
    await stack.api.get(`/tasks/${id}`),
  );

  await printed(['task', 'archive', short]);
  assert.ok(!(await printed(['task', 'list'])).includes(short));
  assert.ok((await printed(['task', 'list', '--archived'])).includes(short));
  await printed(['task', 'unarchive', short]);
  await printed(['task', 'delete', short]);
  assert.equal((await refusal(['task', 'show', short])).code, 'not_found');
});

test('a queued message can be withdrawn, and leaving `task follow` cancels nothing', async () => {
  const agent = await stack.addAgent();
  const create = ['task', 'create', '@say busy\n@wait', '--start', '--agent', agent.name];
  const { id } = await stack.cliJson(create);
  const following = stack.startCli(['task', 'follow', id]);
  await following.waitForOutput(/busy$/);
  following.signal('SIGINT');
  assert.match((await following.finished()).stderr, /The task goes on/);

  await printed(['task', 'send', id, 'kept']);
  await printed(['task', 'send', id, 'regretted']);
  assert.match(await printed(['task', 'withdraw', id]), /withdrawn/);
  agent.release();

  const lines = (await printed(['task', 'follow', id, '--json'])).trim().split('\n');
  assert.equal(JSON.parse(lines.at(-1)).task.waiting_for, 'input');
  assert.deepEqual(
    agent.prompts().map(({ text }) => text),
    ['@say busy\n@wait', 'kept'],
  );
  assert.match(
    await printed(['task', 'messages', id]),
    /withdrawn\n {2}regretted[^]*You said: kept/,
  );
});

test('`task permit` shows the request that waits, and `task cancel` ends a turn', async () => {
  const agent = await stack.addAgent();
  const { id } = await stack.launch(agent, '@ask make clean\n@say cleaning\n@hang');
  await stack.api.waitForTask(id, { waiting_for: 'permission' });
  assert.match((await stack.cli(['task', 'permit', id])).stderr, /make clean[^]*1\. /);

  await printed(['task', 'permit', id, 'yes']);
  await stack.api.waitForMessage(id, { kind: 'agent', text: /cleaning/ });
  await printed(['task', 'cancel', id]);

  await stack.api.waitForTask(id, { sessions: [{ stop_reason: 'cancelled' }] });
  assert.match(await printed(['task', 'show', id]), /cancelled turn/);
});

test('a repository is added by a relative path, changed and removed', async () => {
  const clone = Repository.origin().clone();
  const { name, url } = await stack.cliJson(['repo', 'add', '.', '--setup', 'make'], {
    cwd: clone.path,
  });
  assert.deepEqual([name, url], [path.basename(clone.path), clone.path]);

  assert.equal((await refusal(['repo', 'add', clone.path])).code, 'already_registered');

  await printed(['repo', 'update', name, '--default-branch', 'main', '--setup', '']);
  const shown = await printed(['repo', 'show', name]);
  assert.match(shown, /Default branch +main/);
  assert.doesNotMatch(shown, /make/);

  await printed(['repo', 'remove', name]);
  assert.ok(!(await printed(['repo', 'list'])).includes(name));
});

test('a workspace gets its own agent, workflow and token', async () => {
  const inTeam = ['--workspace', 'team'];
  const agent = new FakeAgent();
  await printed(['workspace', 'add', 'team']);
  const variable = `FAKE_AGENT_DIR=${agent.folder}`;
  await printed(['agent', 'add', 'helper', '--env', variable, ...inTeam, '--', ...agent.command]);
  await printed(['workspace', 'update', 'team', '--agent', 'helper']);
  assert.match(await printed(['agent', 'list', ...inTeam]), /^helper +yes/m);
  assert.doesNotMatch(await printed(['agent', 'list']), /helper/);
  assert.ok(!(await printed(['agent', 'show', 'helper', ...inTeam])).includes(agent.folder));
  assert.match(await printed(['workflow', 'show', 'Kanban', ...inTeam]), /Backlog.*start step/);

  const env = { SLIPWAY_TOKEN: (await printed(['token', 'create', 'robot', ...inTeam])).trim() };
  assert.equal(await printed(['run', '@say hello'], { env }), 'hello\n');

  assert.match(await printed(['token', 'list', ...inTeam]), /member.*robot/);
  await printed(['token', 'revoke', 'robot', ...inTeam]);
  assert.equal((await refusal(['task', 'list'], { env })).status, 401);
});

test("the API's refusals come through, in words or as JSON", async () => {
  const create = ['task', 'create', 'Tidy up', '--step', 'Nowhere'];
  assert.equal((await refusal(create)).field, 'workflow_step_id');
  assert.match((await stack.cli(create)).stderr, /^error: .*Nowhere.*\n`slipway workflow list`/);
  assert.match((await refusal(['task', 'list', '--state', 'asleep'])).detail, /--state/);
});

test('a long list of tasks shows the newest, and is whole as JSON', async () => {
  const { name } = await stack.api.post('/workspaces', { name: 'crowded' });
  await Promise.all(
    Array.from({ length: 101 }, () => stack.api.post('/tasks', { workspace_id: name })),
  );
  const list = ['task', 'list', '--workspace', name];

  assert.match((await stack.cli(list)).stderr, /the newest 100 of 101/);
  assert.equal((await stack.cliJson(list)).tasks.length, 101);
});
