import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import net from 'node:net';
import { test } from 'node:test';

import { assertProblem, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ settings: { request_timeout_s: 3 } });
const { api } = stack;
const MEBIBYTE = 1 << 20;

async function taskCount() {
  return (await api.get('/tasks')).total;
}

const BAD_BODIES = [
  ['malformed JSON', '{"title": "a",\n "priority": }', { code: 'malformed_json', line_number: 2 }],
  ['text after the JSON', '{"title": "a"} {}', { code: 'malformed_json' }],
  ['a list for a body', '[]', { code: 'malformed_json' }],
  ['deep nesting', `{"title": ${'['.repeat(40000)}`, { code: 'malformed_json' }],
  ['endless nesting', `{"title": ${'['.repeat(100000)}`, { status: 413, code: 'body_too_large' }],
  ['a repeated field', '{"title": "a", "title": "b"}', { code: 'duplicate_field', field: 'title' }],
  ['an unknown field', { titel: 'a' }, { code: 'unknown_field', field: 'titel', hint: /"title"/ }],
  [
    'invalid UTF-8',
    Buffer.from('{"title": "caf\xE9"}', 'latin1'),
    { code: 'invalid_utf8', field: 'title' },
  ],
  ['half a surrogate pair', '{"title": "\\ud800"}', { code: 'malformed_json', field: 'title' }],
  ['a NUL', { title: 'a\0b' }, { code: 'invalid_field', field: 'title' }],
  [
    'a value of the wrong type',
    { title: 'a', repositories: [{ pr_number: '7' }] },
    { code: 'invalid_field', field: 'repositories[0].pr_number' },
  ],
  [
    'a body over 1 MiB',
    { title: 'a'.repeat(5 * MEBIBYTE) },
    { status: 413, code: 'body_too_large' },
  ],
];

for (const [name, body, problem] of BAD_BODIES) {
  test(`${name} is refused and creates nothing`, async () => {
    const before = await taskCount();

    assertProblem(await api.request('POST', '/tasks', body), { status: 400, ...problem });

    assert.equal(await taskCount(), before);
  });
}

test('a chunked body over 1 MiB is refused too', async () => {
  const body = { title: 'a'.repeat(2 * MEBIBYTE) };

  const reply = await api.request('POST', '/tasks', body, { 'transfer-encoding': 'chunked' });

  assertProblem(reply, { status: 413 });
});

test('stalled uploads hold bounded memory, and shut out only other large bodies', async () => {
  const head = `POST /api/v1/tasks HTTP/1.1\r\nHost: x\r\nContent-Length: ${MEBIBYTE}\r\n\r\n`;
  const large = `{"titel": "${'a'.repeat(MEBIBYTE - 100)}"}`;
  const isAnswered = async (status) =>
    (await api.request('POST', '/tasks', large)).status === status;
  const uploads = Array.from({ length: 100 }, () => net.connect(stack.port, '127.0.0.1'));
  try {
    // One at a time: an upload that is refused halfway gives its share back.
    for (const upload of uploads) {
      await new Promise((resolve) => upload.write(head + ' '.repeat(MEBIBYTE - 1), resolve));
      if (await isAnswered(429)) {
        break;
      }
    }
    await waitFor('a refusal', () => isAnswered(429));
    await api.post('/tasks', { title: 'small' });
  } finally {
    uploads.forEach((upload) => upload.destroy());
  }
  await waitFor('room again', () => isAnswered(400));
});

test('a body is JSON whatever its type says, and may start with a byte-order mark', async () => {
  const title = `"quoted" \\ 🚢 '); DROP TABLE tasks; --`;
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };

  const reply = await api.request('POST', '/tasks', `\uFEFF${JSON.stringify({ title })}`, headers);

  assert.equal(reply.status, 201, reply.text);
  assert.equal((await api.get(`/tasks/${reply.body.id.toUpperCase()}`)).title, title);
});

test('a wrong query parameter is named', async () => {
  for (const [query, field] of [
    ['stat=failed', 'stat'],
    ['state=asleep', 'state'],
    ['state=failed&state=running', 'state'],
    ['has_error=yes', 'has_error'],
    ['limit=0', 'limit'],
    ['limit=many', 'limit'],
    ['cursor=nowhere', 'cursor'],
    ['workflow_id=%FF', 'workflow_id'],
    ['workflow_id=Kanban%00x', 'workflow_id'],
  ]) {
    assertProblem(await api.request('GET', `/tasks?${query}`), { status: 400, field });
  }
});

test('a body cannot leave out a required field, choose an id or overrule the path', async () => {
  const task = await api.post('/tasks', { title: 'stays' });

  assertProblem(await api.request('POST', `/tasks/${task.id}/move`), {
    status: 400,
    field: 'workflow_step_id',
  });
  assertProblem(await api.request('POST', '/workspaces', { id: randomUUID(), name: 'mine' }), {
    status: 400,
    field: 'id',
  });
  assertProblem(await api.request('POST', `/tasks/${task.id}/archive`, { task_id: randomUUID() }), {
    status: 400,
    field: 'task_id',
  });
  assert.deepEqual(await api.get(`/tasks/${task.id}`), task);
});

test('unknown routes, methods and tasks are told apart', async () => {
  const wrongMethod = await api.request('PUT', '/tasks', {});

  assertProblem(wrongMethod, { status: 405, code: 'method_not_allowed' });
  assert.equal(wrongMethod.headers.allow, 'POST, GET');
  assertProblem(await api.request('GET', '/chores'), { status: 404, code: 'route_not_found' });
  for (const id of [randomUUID(), 'seven']) {
    assertProblem(await api.request('GET', `/tasks/${id}`), { status: 404, code: 'not_found' });
    assertProblem(await api.request('POST', `/tasks/${id}/archive`), { status: 404 });
  }
});

test('a known external_id answers 200 with the first task', async () => {
  const first = await api.request('POST', '/tasks', { title: 'first', external_id: 'ticket-1' });
  const again = await api.request('POST', '/tasks', { title: 'again', external_id: 'ticket-1' });

  assert.deepEqual([first.status, again.status], [201, 200]);
  assert.equal(again.body.id, first.body.id);
});

test('an update changes the given fields only, even to zero or null', async () => {
  const task = await api.post('/tasks', { title: 'kept', description: 'goes', priority: 5 });

  const updated = await api.patch(`/tasks/${task.id}`, { priority: 0, description: null });

  assert.deepEqual([updated.title, updated.description, updated.priority], ['kept', undefined, 0]);
});

test('a change that no engine answers is a 503 that admits the unknown outcome', async () => {
  const pid = stack.signal('workflow-engine', 'SIGSTOP');
  let reply;
  try {
    reply = await api.request('POST', '/tasks', { title: 'frozen', external_id: 'frozen' });
    assert.ok(await taskCount(), 'reads go on without an engine');
  } finally {
    process.kill(pid, 'SIGCONT');
  }

  assertProblem(reply, { status: 503, code: 'outcome_unknown' });
  assert.ok(reply.headers['retry-after']);
  await stack.waitUntilReady();
  await api.post('/tasks', { title: 'frozen', external_id: 'frozen' });
  assert.equal((await stack.rows("SELECT id FROM tasks WHERE title = 'frozen'")).length, 1);
});

test('a change whose engine dies is sent to the next one, and happens once', async () => {
  await stack.restart({ request_timeout_s: 30 });
  stack.signal('workflow-engine', 'SIGSTOP');
  const creation = api.request('POST', '/tasks', { title: 'resent' });
  const isReady = async () => (await api.fetch('GET', '/readyz')).status === 200;
  await waitFor('the gateway to miss its engine', async () => !(await isReady()));

  await stack.kill('workflow-engine');

  assert.ok((await creation).status < 300);
  assert.equal((await stack.rows("SELECT id FROM tasks WHERE title = 'resent'")).length, 1);
});
