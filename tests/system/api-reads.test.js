import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';

import {
  Receiver,
  Repository,
  assertProblem,
  uniqueName,
  useStack,
  waitFor,
} from '../support/index.js';

const stack = await useStack();
const { api } = stack;
const agent = await stack.addAgent();
const description = (await api.fetch('GET', '/openapi.json')).body;

async function newWorkspace() {
  const { id } = await api.post('/workspaces', { name: uniqueName('workspace') });
  return { id, client: await api.asRole('member', id) };
}

async function titles(client, query) {
  const { tasks, total } = await client.get(`/tasks?${query}`);
  assert.equal(total, tasks.length, query);
  const afterFirst = await client.get(`/tasks?${query}&cursor=${tasks[0]?.id ?? randomUUID()}`);
  assert.deepEqual(
    afterFirst,
    { tasks: tasks.slice(1), total, total_is_lower_bound: false },
    query,
  );
  return tasks.map((task) => task.title);
}

test('pages of tasks neither skip nor repeat while tasks are added and moved', async () => {
  const { client } = await newWorkspace();
  const created = [];
  for (const step of ['Backlog', 'Review', 'Backlog', 'Review', 'Backlog']) {
    created.unshift((await client.post('/tasks', { title: 'a', workflow_step_id: step })).id);
  }

  const first = await client.get('/tasks?limit=2');
  await client.post('/tasks', { title: 'newer' });
  await client.post(`/tasks/${created[4]}/move`, { workflow_step_id: 'Review' });
  const second = await client.get(`/tasks?limit=3&cursor=${first.next_cursor}`);

  assert.deepEqual([first.total, second.total, second.next_cursor], [5, 6, undefined]);
  assert.deepEqual(
    [...first.tasks, ...second.tasks].map((task) => task.id),
    created,
  );
});

test('each filter lists its tasks and no others', async () => {
  const { id, client } = await newWorkspace();
  const working = await stack.addAgent({ profile: { workspace_id: id } });
  const launch = (title, prompt) => stack.launch(working, prompt, { title, workspace_id: id });
  const idle = await client.post('/tasks', { title: 'idle' });
  await api.waitForTask((await launch('running', '@say a\n@hang')).id, { state: 'running' });
  await api.waitForTask((await launch('failed', '@exit 3')).id, { state: 'failed' });
  await client.post(`/tasks/${(await client.post('/tasks', { title: 'archived' })).id}/archive`);
  const deleted = await client.post('/tasks', { title: 'deleted' });
  await client.delete(`/tasks/${deleted.id}`);

  for (const [query, expected] of Object.entries({
    'workflow_id=&state=': ['failed', 'running', 'idle'],
    'workflow_id=Kanban&workflow_step_id=In+Progress': ['failed', 'running'],
    [`workflow_step_id=${idle.workflow_step_id}`]: ['idle'],
    [`id_ends_with=${idle.id.slice(-8)}`]: ['idle'],
    'state=created': ['idle'],
    'state=running': ['running'],
    'state=failed': ['failed'],
    'state=queued': [],
    'has_error=true': ['failed'],
    'has_error=false': ['running', 'idle'],
    'archived=true': ['archived'],
    'archived=true&has_error=true': [],
  })) {
    assert.deepEqual(await titles(client, query), expected, query);
  }
  assertProblem(await client.request('GET', `/tasks/${deleted.id}`), { status: 404 });
  assertProblem(await client.request('GET', '/tasks?workflow_step_id=Limbo'), {
    status: 404,
    field: 'workflow_step_id',
  });
});

test('a task that waits for a WIP slot shows its place in line', async () => {
  const { client } = await newWorkspace();
  const review = (await client.get('/workflows/Kanban')).steps.find((s) => s.name === 'Review');
  await stack.sql(
    `UPDATE workflow_steps SET wip_limit = 1 WHERE id = :'id';
     UPDATE deployment SET catalog_revision = catalog_revision + 1`,
    { id: review.id },
  );
  const ids = [];
  for (const priority of [0, 0, 0, 5]) {
    ids.push(
      (await client.post('/tasks', { title: 'a', workflow_step_id: review.id, priority })).id,
    );
  }

  const tasks = await Promise.all(ids.map((id) => client.get(`/tasks/${id}`)));

  assert.deepEqual(
    tasks.map((task) => task.queue_position),
    [undefined, 2, 3, 1],
  );
  assert.deepEqual((await client.get('/tasks?state=queued')).tasks, tasks.slice(1).reverse());
});

test('objects are found by name, and their lists have pages', async () => {
  const { id, client } = await newWorkspace();
  const added = [];
  for (const name of ['one', 'two words', 'drei-ü']) {
    added.push(await stack.addRepository('https://git.invalid/a.git', { name, workspace_id: id }));
  }

  for (const repository of added) {
    const path = `/repositories/${encodeURIComponent(repository.name)}`;
    assert.deepEqual(await client.get(path), repository);
    assert.deepEqual(await api.get(`${path}?workspace_id=${id}`), repository);
    assert.deepEqual(await api.get(`/repositories/${repository.id}`), repository);
  }
  assert.equal((await client.get('/repositories?limit=2')).repositories.length, 2);
  assert.deepEqual(await client.list('/repositories?limit=2', 'repositories'), added);
  assert.deepEqual(
    (await client.get('/workflows')).workflows[0].steps.map((step) => step.name),
    ['Backlog', 'In Progress', 'Review', 'Done'],
  );
});

test('messages are whole on every page, and the history hides its keys', async () => {
  const { id } = await stack.launch(agent, '@think hm\n@stream 300\n@tool look\n@say bye');
  const task = await api.waitForTask(id, { workflow_step_name: 'Review' });
  const path = `/tasks/${id}/messages`;

  const { messages } = await api.get(path);

  const counted = Array.from({ length: 300 }, (_, index) => `${index + 1} `).join('');
  assert.deepEqual(
    messages.map((message) => message.kind),
    ['user', 'thought', 'agent', 'tool_call', 'agent'],
  );
  assert.equal(messages[2].text, counted);
  assert.equal(messages[3].tool_call.status, 'completed');
  assert.deepEqual(await api.list(`${path}?limit=1`, 'messages'), messages);
  assert.deepEqual((await api.get(`${path}?after=${messages[2].seq}`)).messages, messages.slice(3));
  assert.deepEqual((await api.get(`${path}?session_id=${task.sessions[0].id}`)).messages, messages);
  assertProblem(await api.request('GET', `${path}?session_id=${randomUUID()}`), { status: 404 });

  const { events } = await api.get(`/tasks/${id}/history`);
  assert.ok(events.length > 1 && events.every((event) => !('request_key' in event)));
  assert.deepEqual(await api.list(`/tasks/${id}/history?limit=1`, 'events'), events);
});

test("a user's message shows whether it is queued, delivered or withdrawn", async () => {
  const { id } = await stack.launch(agent, '@say working\n@hang');
  await api.waitForTask(id, { state: 'running' });
  await api.post(`/tasks/${id}/messages`, { text: 'next' });
  const regretted = await api.post(`/tasks/${id}/messages`, { text: 'never mind' });

  await api.delete(`/tasks/${id}/messages/${regretted.id}`);

  assert.deepEqual(
    (await api.messages(id, 'user')).map((message) => message.status),
    ['delivered', 'queued', 'withdrawn'],
  );
});

/** Checks a value against the keywords that the description uses. */
function assertConforms(value, schema, where) {
  if (schema.$ref) {
    return assertConforms(
      value,
      description.components.schemas[schema.$ref.split('/').pop()],
      where,
    );
  }
  const type = Array.isArray(value) ? 'array' : typeof value;
  assert.equal(type, schema.type === 'integer' ? 'number' : schema.type, where);
  assert.ok(!schema.enum || schema.enum.includes(value), where);
  schema.required?.forEach((name) => assert.ok(name in value, `${where}.${name}`));
  for (const [name, part] of typeof value === 'object' ? Object.entries(value) : []) {
    assertConforms(part, schema.items ?? schema.properties[name], `${where}.${name}`);
  }
}

/** One of each thing that an operator reads by its id, by the name of its collection. */
async function addOperatorsObjects() {
  const broken = await stack.addAgent({ on: { start: '@exit 1' } });
  await api.waitForTask((await stack.launch(broken, 'fails')).id, { state: 'failed' });
  const incident = await waitFor('its incident', async () =>
    (await api.get('/ops/incidents')).incidents.find(({ resource }) => resource === broken.name),
  );
  const { url } = await Receiver.start();
  const webhook = await api.post('/webhooks', { name: 'listed', url });
  return {
    incidents: incident.id,
    'incident-retries': (await api.post(`/ops/incidents/${incident.id}/retry`)).id,
    webhooks: webhook.id,
    'webhook-deliveries': (await api.post(`/webhooks/${webhook.id}/test`)).id,
    launchers: await stack.sql('SELECT id FROM launchers'),
    storms: (await api.post('/workspaces', { name: 'storm', storm: true })).id,
  };
}

test('the OpenAPI document is complete, and the replies fit it', async () => {
  const repository = await stack.addRepository(Repository.origin().url);
  const { id } = await stack.launch(agent, '@tool look\n@write a.txt a\n@usage\n@exit 3', {
    repositories: [{ repository_id: repository.id }],
  });
  const { stamp } = (await api.waitForTask(id, { state: 'failed' })).status_summary.active_error;
  await api.post(`/tasks/${id}/plan`, { text: 'a plan' });
  const cat = { name: 'cat', kind: 'passthrough', command: ['cat'], quiet_ms: 50 };
  const inTerminal = await stack.launch(await api.post('/agent-profiles', cat), 'hello');
  await api.waitForTask(inTerminal.id, {
    sessions: [{ terminal: true, live: true, state: /running|waiting/ }],
  });
  const names = { workflows: 'Kanban', workspaces: 'default', 'agent-profiles': agent.name };
  names.repositories = repository.id;
  const view = { name: 'listed', url: 'https://view.invalid' };
  names['plugin-views'] = (await api.post('/plugin-views', view)).id;
  names.tokens = (await api.post('/tokens', { name: 'listed', role: 'viewer' })).id;
  Object.assign(names, await addOperatorsObjects());

  assert.equal(description.openapi, '3.1.0');
  for (const [, name] of JSON.stringify(description).matchAll(/#\/components\/schemas\/(\w+)/g)) {
    assert.ok(description.components.schemas[name], name);
  }
  const bodyOf = (path) => description.paths[path].post.requestBody.content['application/json'];
  assert.deepEqual(bodyOf('/api/v1/repositories').schema.required, ['name', 'url']);
  assert.deepEqual(bodyOf('/api/v1/tasks').schema.properties.description, {
    anyOf: [{ type: 'string' }, { type: 'null' }],
    description: 'The prompt.',
  });
  const { parameters, responses } = description.paths['/api/v1/workflows/{id}/export'].get;
  assert.ok(parameters.every((one) => (one.in === 'path' ? one.required : one.allowEmptyValue)));
  assert.deepEqual(responses[200].content['application/yaml'], {});
  for (const [path, { get }] of Object.entries(description.paths)) {
    const schema = get?.responses[200].content['application/json']?.schema;
    if (schema) {
      const filled = path
        .replace('{task_id}', path.endsWith('/terminal') ? inTerminal.id : id)
        .replace('{stamp}', stamp)
        .replace(/([\w-]+)\/{id}/, (_, collection) => `${collection}/${names[collection]}`)
        .replace(/journal$/, `journal?launcher_id=${names.launchers}`);
      const reply = await api.fetch('GET', filled);
      assert.equal(reply.status, 200, `${filled} ${reply.text}`);
      assertConforms(reply.body, schema, path);
    }
  }
});
