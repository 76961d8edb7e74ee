// Uses most of what Slipway stores, then saves the database and the API's view of it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import * as support from '../support/index.js';
import { outputOf } from '../support/processes.js';
import { ADVANCES, STARTS, addWorkflow, boardOf } from '../support/workflows.js';
import { fixtureFile } from './fixtures.js';

const { PROJECT_DIR, Receiver, Repository, program, usePlainStack, waitFor } = support;

// Left out: launchers, incidents and deliveries, whose replies change as time passes.
const LISTS = [
  'workspaces',
  'tokens',
  'repositories',
  'agent-profiles',
  'plugin-views',
  'webhooks',
];

async function addConversation(stack, agent, repositories) {
  const { api } = stack;
  const board = boardOf(api);
  const prompt =
    '@think Hm\n@tool Read\n@write notes.md Grüße\n@ask Run\n@usage\n@say 完了 \\ "ok"';
  const task = await stack.launch(agent, prompt, { title: 'Converse', repositories });
  const { id } = await api.waitForMessage(task.id, { kind: 'permission' });
  await board.act(task, 'permission', { message_id: id, option_id: 'yes' });
  await board.restsIn(task, 'Review');
  await board.act(task, 'plan', { text: '# Plan\n\n1. Look\n2. Change' });
  await board.send(task, '@say again');
  await api.waitForMessage(task.id, { kind: 'agent', text: 'again' });
  await board.restsIn(task, 'Review');
  await board.move(task, 'Done');
}

async function addFailures(stack, agent, repositories) {
  const { api } = stack;
  const crashed = await stack.launch(agent, '@exit 3', { title: 'Crash' });
  await api.waitForTask(crashed.id, { state: 'failed' });
  const gone = [{ ...repositories[0], base_branch: 'gone' }];
  const baseless = await stack.launch(agent, '@say based', { title: 'Base', repositories: gone });
  const { status_summary: summary } = await api.waitForTask(baseless.id, { state: 'failed' });
  const recovery = { action: 'retry_default', error_stamp: summary.task_error.stamp };
  await api.post(`/tasks/${baseless.id}/recover`, recovery);
  await boardOf(api).restsIn(baseless, 'Review');

  const absent = await api.post('/agent-profiles', { name: 'absent', command: ['no-such-agent'] });
  await stack.launch(absent, 'Never starts');
  const isAbsent = ({ cause }) => cause === 'command_not_found';
  const find = async () => (await api.get('/ops/incidents')).incidents.find(isAbsent);
  const retry = await api.post(`/ops/incidents/${(await waitFor('an incident', find)).id}/retry`);
  const isOver = async () => (await api.get(`/ops/incident-retries/${retry.id}`)).finished_at;
  await waitFor('the retry to end', isOver);
}

async function addWaitingWork(stack, agent) {
  const { api } = stack;
  const steps = { Ideas: {}, Doing: { wip_limit: 1 }, Build: { ...STARTS, ...ADVANCES }, End: {} };
  const workflow = await addWorkflow(api, steps, { name: 'Limited' });
  await workflow.addTask('Doing', { title: 'Admitted', priority: 2, external_id: 'key-1' });
  await workflow.addTask('Doing', { title: 'In line' });
  await boardOf(api).act(await workflow.addTask('Ideas', { title: 'Shelved' }), 'archive');
  await api.post('/ops/pause', { reason: 'upgrade' });
  await stack.launch(agent, 'Held over the upgrade', { title: 'Held' });
}

async function readReplies(api) {
  const replies = {};
  const read = async (route) => (replies[route] = await api.get(route));
  await Promise.all([...LISTS, 'ops/controls'].map((list) => read(`/${list}`)));
  for (const { id } of (await read('/workflows')).workflows) {
    await read(`/workflows/${id}`);
  }
  const tasks = [...(await read('/tasks')).tasks, ...(await read('/tasks?archived=true')).tasks];
  for (const { id, title } of tasks) {
    const parts = ['', '/messages', '/history', ...(title === 'Converse' ? ['/plan'] : [])];
    await Promise.all(parts.map((part) => read(`/tasks/${id}${part}`)));
  }
  return Object.fromEntries(Object.entries(replies).sort());
}

test("this version's data is recorded", async (t) => {
  const stack = await usePlainStack({}, (cleanUp) => t.after(cleanUp));
  const { api } = stack;
  const receiver = await Receiver.start();
  const hook = await api.post('/webhooks', { name: 'chat', url: receiver.url });
  const agent = await stack.addAgent({ profile: { name: 'fake', idle_timeout_s: 0 } });
  const repository = await stack.addRepository(Repository.origin().url, { name: 'billing' });
  const repositories = [{ repository_id: repository.id }];
  await api.post('/workspaces', { name: 'team' });
  await api.post('/plugin-views', { name: 'preview', url: 'https://preview.example/' });
  await api.post('/ops/join-tokens', {});
  const { token } = await api.post('/tokens', { name: 'reader', role: 'viewer' });

  await Promise.all([addConversation, addFailures].map((add) => add(stack, agent, repositories)));
  await addWaitingWork(stack, agent);
  await stack.settledTaskTables();
  // Whoever opens the fixture must send nothing to this port.
  const owed = `SELECT 1 FROM webhook_deliveries WHERE status = 'pending'`;
  await waitFor('the deliveries', async () => (await stack.sql(owed)) === '');
  await api.patch(`/webhooks/${hook.id}`, { disabled: true, url: 'https://chat.example/hook' });
  await stack.end(stack.services('launcher')[0], 'SIGTERM');

  const replies = await readReplies(api);
  const flags = ['--no-owner', '--no-privileges', '--exclude-table-data=replicas'];
  const dump = await outputOf('pg_dump', [...flags, stack.databaseUrl]);
  const places = [path.dirname(stack.folder), PROJECT_DIR, path.dirname(process.execPath)];
  const version = (await outputOf(program('slipway'), ['--version'])).trim().split(' ')[1];
  const save = (ending, text) => {
    const portable = places.reduce((rest, place) => rest.replaceAll(place, '/fixture'), text);
    assert.ok(!places.some((place) => portable.includes(Buffer.from(place).toString('hex'))));
    fs.writeFileSync(fixtureFile(version, ending), portable);
  };
  // Older servers and clients lack these commands.
  save('sql', dump.replace(/^(\\(un)?restrict |SET transaction_timeout).*\n/gm, ''));
  save('json', `${JSON.stringify({ token, replies }, null, 1)}\n`);
});
