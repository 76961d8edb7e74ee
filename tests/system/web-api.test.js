// What the API offers for the sake of the web app.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertProblem, useStack } from '../support/index.js';

const stack = await useStack();
const { api } = stack;
const agent = await stack.addAgent();

async function titles(client, query) {
  const list = await client.get(`/tasks?${new URLSearchParams(query)}`);
  assert.equal(list.total, list.tasks.length);
  return list.tasks.map((task) => task.title).sort();
}

test('a token learns its name, role and workspace, and what it may do', async () => {
  await api.post('/workspaces', { name: 'other' });
  const viewer = await api.asRole('viewer', 'other');

  const [operator, reader] = await Promise.all([api.get('/me'), viewer.get('/me')]);

  assert.deepEqual([operator.role, operator.workspace.name], ['operator', 'default']);
  assert.deepEqual([reader.role, reader.workspace.name], ['viewer', 'other']);
  assert.match(reader.name, /^viewer-/);
  assert.ok(reader.operations.includes('list_tasks') && !reader.operations.includes('move_task'));
  assert.equal((await api.get('/me?workspace_id=other')).workspace.name, 'other');
  assertProblem(await viewer.request('GET', '/me?workspace_id=default'), { status: 404 });
});

test('a search takes its text literally, in titles, descriptions and ids', async () => {
  const { id } = await api.post('/tasks', { title: 'Reach 100% Coverage' });
  await api.post('/tasks', { title: 'Reach 1000 users', description: 'mind the coverage' });

  assert.deepEqual(await titles(api, { search: 'COVERAGE' }), [
    'Reach 100% Coverage',
    'Reach 1000 users',
  ]);
  assert.deepEqual(await titles(api, { search: '100%' }), ['Reach 100% Coverage']);
  assert.deepEqual(await titles(api, { search: id.slice(-8) }), ['Reach 100% Coverage']);
  const brief = await api.get('/tasks?search=mind&brief=true&limit=1');
  assert.deepEqual([brief.total, brief.tasks[0].description], [1, undefined]);
});

test('lists can be narrowed to my tasks, and to those that wait for a person', async () => {
  const member = await api.asRole('member');
  await member.post('/tasks', { title: 'by a member' });
  const launch = async (description, pattern) =>
    api.waitForTask((await stack.launch(agent, description)).id, pattern);
  await Promise.all([
    launch('@ask may I', { waiting_for: 'permission' }),
    launch('@exit 3', { state: 'failed' }),
    launch('@say done', { waiting_for: 'input' }),
    launch('@say busy\n@hang', { state: 'running' }),
  ]);

  assert.deepEqual(await titles(member, { mine: true }), ['by a member']);
  assert.deepEqual(await titles(api, { needs_attention: true }), [
    '@ask may I',
    '@exit 3',
    '@say done',
  ]);
  assert.deepEqual(await titles(api, { waiting_for: 'permission' }), ['@ask may I']);
  assert.deepEqual(await titles(member, { mine: true, needs_attention: true }), []);
});

test('a transcript can be read from its end, page by page', async () => {
  const { id } = await stack.launch(agent, '@tool a\n@stream 5\n@tool b\n@think c\n@say d');
  const task = await api.waitUntilSettled(id);
  const all = await api.messages(id);

  const backwards = await api.list(`/tasks/${id}/messages?newest_first=true&limit=2`, 'messages');
  const between = await api.get(`/tasks/${id}/messages?after=${all[0].seq}&before=${all[3].seq}`);

  assert.deepEqual(backwards, [...all].reverse());
  assert.deepEqual(between.messages, all.slice(1, 3));
  assert.equal(between.last_message_seq, task.last_message_seq);
});

test('only the operator adds a plugin view, and only at an http or https URL', async () => {
  const admin = await api.asRole('admin');
  const view = { name: 'Docs', url: 'https://docs.invalid/view?theme=plain' };
  const wrong = [
    'javascript:alert(1)',
    'data:text/html,x',
    '/tasks',
    'http://',
    'https://a:b@c.invalid',
    'http://a.invalid/\n.',
  ];

  assertProblem(await admin.request('POST', '/plugin-views', view), { status: 403 });
  await api.post('/plugin-views', view);
  for (const url of wrong) {
    assertProblem(await api.request('PATCH', '/plugin-views/Docs', { url }), { field: 'url' });
  }

  assert.equal((await admin.get('/plugin-views')).plugin_views[0].url, view.url);
  await api.delete('/plugin-views/Docs');
  assert.deepEqual((await admin.get('/plugin-views')).plugin_views, []);
});

test('the app is served at each of its addresses, under a strict policy, and its files are cached', async () => {
  const visitor = api.as(undefined);
  const [home, ...others] = await Promise.all(
    [
      '/',
      '/tasks/any',
      '/settings',
      '/settings/tokens',
      '/operations',
      '/operations/launchers/any',
    ].map((path) => visitor.fetch('GET', path)),
  );
  const [, script] = /<script type="module" src="(.+?)"/.exec(home.text);
  const encoding = async (accepted) =>
    (await visitor.fetch('GET', script, undefined, { 'accept-encoding': accepted })).headers[
      'content-encoding'
    ];

  others.forEach((page) => assert.equal(page.text, home.text));
  assert.match(home.headers['content-security-policy'], /^default-src 'none'; script-src 'self';/);
  assert.equal(home.headers['cache-control'], 'no-cache');
  assert.match((await visitor.fetch('GET', script)).headers['cache-control'], /immutable/);
  const asked = ['gzip, deflate, br', 'br;q=0, GZIP', 'brotli', ''];
  assert.deepEqual(await Promise.all(asked.map(encoding)), ['br', 'gzip', undefined, undefined]);
  assertProblem(await visitor.fetch('GET', '/assets/none.js'), { status: 404 });
  assertProblem(await visitor.fetch('POST', '/'), { status: 405 });
});
