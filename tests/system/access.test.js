// Every operation of the API's description, with every kind of caller.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';

import { CONFLICTS, requestFor } from '../support/access/requests.js';
import { RIGHTS } from '../support/access/rights.js';
import { ROLES, makeScene } from '../support/access/scene.js';
import { GitHub, Mcp, Receiver, freePorts, useStack, waitFor } from '../support/index.js';

const [github, receiver] = [await GitHub.start(), await Receiver.start()];
const bus = `127.0.0.1:${await freePorts()}`;
const stack = await useStack({
  settings: { ...github.settings, launcher_slots: 8, bus_listen: bus },
});
const { api } = stack;
const [ours, theirs] = await Promise.all([1, 2].map(() => makeScene(stack, github, receiver)));
const OPERATIONS = await describedOperations();

async function describedOperations() {
  const { paths, components } = (await api.fetch('GET', '/openapi.json')).body;
  const describe = (path, method, { operationId, parameters = [], requestBody }) => {
    const schema = requestBody?.content['application/json']?.schema;
    const body = components.schemas[schema?.$ref?.split('/').at(-1)] ?? schema;
    const query = parameters.filter((one) => one.in === 'query').map((one) => one.name);
    const fields = [...parameters.map((one) => one.name), ...Object.keys(body?.properties ?? {})];
    return { name: operationId, method: method.toUpperCase(), path, query, fields };
  };
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, entry]) => describe(path, method, entry)),
  );
}

/** The reply to a request. Of an event stream that opens, only the status is taken. */
async function send(client, { method, path, query }, fields) {
  const body = { ...fields };
  const take = (name) => {
    delete body[name];
    return fields[name];
  };
  const filled = path.replace(/{(\w+)}/g, (_, name) => take(name));
  const search = new URLSearchParams(query.filter((n) => fields[n]).map((n) => [n, take(n)]));
  const response = await fetch(`${client.url}${filled}?${search}`, {
    method,
    headers: client.token ? { authorization: `Bearer ${client.token}` } : {},
    body: ['GET', 'DELETE'].includes(method) ? undefined : JSON.stringify(body),
  });
  const isStream = /event-stream/.test(response.headers.get('content-type'));
  const text = isStream ? ((await response.body.cancel()) ?? '') : await response.text();
  return { text, outcome: response.ok ? 'done' : `${response.status} ${JSON.parse(text).code}` };
}

/** A working request, which names the scene's workspace if it can. */
async function aimedAt(scene, operation) {
  const workspace = operation.fields.includes('workspace_id') && {
    workspace_id: scene.workspace.id,
  };
  return { ...workspace, ...(await requestFor(operation.name, scene)) };
}

const may = (role, { name }) => RIGHTS[name].includes(role);
const namesOf = (operations) => operations.map(({ name }) => name).sort();

/** Collects every outcome that is not the expected one, so that a run shows them all. */
class Surprises {
  list = [];

  note(what, reply, expected) {
    if (reply.outcome !== expected) {
      this.list.push(`${what}: expected ${expected}, got ${reply.text.slice(0, 200) || 'done'}`);
    }
  }
}

/** A hash of each table that a request could change, once the failing launches have ended. */
async function storedState() {
  const unsettled = `SELECT 1 FROM tasks WHERE state IN ('queued', 'starting')
    UNION ALL SELECT 1 FROM incident_retries WHERE finished_at IS NULL`;
  await waitFor('the launches to settle', async () => (await stack.sql(unsettled)) === '');
  const tables =
    `tasks other_prompts history workspaces workflows tokens repositories agent_profiles
    plugin_views workflow_steps task_plans controls webhooks join_tokens launcher_keys`.split(
      /\s+/,
    );
  const hash = (name) => `(SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM ${name} t)`;
  return stack.rows(`SELECT ${tables.map((name) => `${hash(name)} AS ${name}`).join(', ')}`);
}

/** Each caller that must be refused, as [who, client, fields, outcome]. */
function* refusals(operation, fields, revoked) {
  yield ['no token', api.as(undefined), fields, '401 missing_token'];
  yield ['a revoked token', revoked, fields, '401 invalid_token'];
  const ownTask = fields.task_id && { task_id: ours.task.id };
  for (const role of ROLES.filter((one) => !may(one, operation))) {
    const own = role === 'agent' ? { ...fields, ...ownTask } : fields;
    yield [role, ours.clients[role], own, '403 forbidden'];
  }
  // An admin has every right that a token of one workspace can have.
  const object = fields.id ?? fields.task_id ?? fields.workflow_id;
  for (const role of object || fields.workspace_id ? ['admin', 'agent'] : []) {
    const stranger = [`another workspace's ${role}`, theirs.clients[role]];
    const outcome = may(role, operation) ? '404 not_found' : '403 forbidden';
    yield [...stranger, fields, outcome];
    if (object && fields.workspace_id) {
      yield [...stranger, { ...fields, workspace_id: undefined }, outcome];
      yield [...stranger, { ...fields, workspace_id: theirs.workspace.id }, outcome];
    }
  }
}

test('the rights of every operation are stated, and of no other', () => {
  assert.deepEqual(Object.keys(RIGHTS).sort(), namesOf(OPERATIONS));
});

test('a caller without the right is refused, and changes nothing', async () => {
  const token = await ours.add('/tokens', { role: 'admin' });
  await api.delete(`/tokens/${token.id}`);
  const requests = new Map();
  for (const operation of OPERATIONS) {
    requests.set(operation, await aimedAt(ours, operation));
  }
  const before = await storedState();
  const surprises = new Surprises();

  for (const [operation, fields] of requests) {
    const attempts = [...refusals(operation, fields, api.as(token.token))];
    const attempt = async ([who, client, given, outcome]) =>
      surprises.note(`${operation.name} by ${who}`, await send(client, operation, given), outcome);
    await Promise.all(attempts.map(attempt));
  }

  assert.deepEqual(surprises.list, []);
  assert.deepEqual(await storedState(), before);
});

test('an agent reaches no other task or workflow of its own workspace', async () => {
  const neighbour = { id: (await ours.newWorkflow()).id, task_id: (await ours.newTask()).id };
  const surprises = new Surprises();

  for (const operation of OPERATIONS.filter((one) => may('agent', one))) {
    const fields = await aimedAt(ours, operation);
    const target = fields.task_id ? 'task_id' : 'id';
    const given = { ...fields, [target]: neighbour[target] };
    surprises.note(
      operation.name,
      await send(ours.clients.agent, operation, given),
      '404 not_found',
    );
  }

  assert.deepEqual(surprises.list, []);
});

test("in a request of one's own, another workspace's object is like one that does not exist", async () => {
  const { task, agent, message, repository } = ours;
  const references = {
    ...{ agent_profile_id: agent.id, message_id: message.id, session_id: task.sessions[0].id },
    ...{ task_id: task.id, task_repository_id: task.repositories[0].id },
    ...{ workflow_id: task.workflow_id, workflow_step_id: task.workflow_step_id },
    ...{ pull_from_step_id: task.workflow_step_id, move_to_step_id: task.workflow_step_id },
    repositories: repository.id,
  };
  const isReference = (field) =>
    field in references || (/_id$/.test(field) && !/^(external|option|workspace)_id$/.test(field));

  for (const operation of OPERATIONS.filter((one) => may('admin', one))) {
    for (const field of operation.fields.filter(isReference)) {
      assert.ok(references[field], `the test has no object for the field ${field}`);
      const fields = await aimedAt(theirs, operation);
      const replyWith = async (id) => {
        const value = field === 'repositories' ? [{ repository_id: id }] : id;
        const reply = await send(theirs.clients.admin, operation, { ...fields, [field]: value });
        return `${reply.outcome} ${reply.text.replaceAll(id, 'ID')}`;
      };

      const reply = await replyWith(references[field]);

      assert.match(reply, /^40[049] /, `${operation.name} with ${field}`);
      assert.equal(reply, await replyWith(randomUUID()));
    }
  }
});

test("a list that names no workspace shows nothing of another's", async () => {
  const lists = OPERATIONS.filter((one) => /^list_/.test(one.name) && !one.path.includes('{'));
  const { workspace, task, repository, agent } = ours;
  const ourIds = new RegExp([workspace, task, repository, agent].map(({ id }) => id).join('|'));

  for (const operation of lists.filter((one) => may('admin', one))) {
    const widest = { all_workspaces: 'true' };
    const reply = await send(theirs.clients.admin, operation, widest);
    assert.equal(reply.outcome, 'done', operation.name);
    assert.doesNotMatch(reply.text, ourIds, operation.name);
  }
});

test('/me and MCP offer each role exactly what it may use, and MCP refuses the rest', async () => {
  const tools = await new Mcp(api).toolNames();
  for (const role of ROLES) {
    const allowed = namesOf(OPERATIONS.filter((one) => may(role, one)));
    const mcp = new Mcp(ours.clients[role]);
    if (role !== 'agent') {
      assert.deepEqual((await ours.clients[role].get('/me')).operations.sort(), allowed, role);
    }
    const offered = tools.filter((name) => allowed.includes(name));
    assert.deepEqual(await mcp.toolNames(), offered, role);
    for (const name of tools.filter((one) => !offered.includes(one))) {
      assert.equal((await mcp.refusal(name, {})).code, 'forbidden', `${name} by ${role}`);
    }
  }
});

test('every caller with the right is served', async () => {
  const ofAgent = { ...ours, newTask: () => ours.task };
  // The agent has only one task, whose first plan can be written only once.
  const place = ({ name }) => (name === 'create_task_plan' ? 0 : 1);
  const surprises = new Surprises();

  for (const operation of [...OPERATIONS].sort((one, other) => place(one) - place(other))) {
    for (const role of RIGHTS[operation.name]) {
      const fields = await aimedAt(role === 'agent' ? ofAgent : ours, operation);
      const reply = await send(ours.clients[role], operation, fields);
      const conflict = CONFLICTS[operation.name];
      surprises.note(`${operation.name} by ${role}`, reply, conflict ? `409 ${conflict}` : 'done');
    }
  }

  assert.deepEqual(surprises.list, []);
});
