import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';

import {
  BusClient,
  PROJECT_DIR,
  assertProblem,
  isAlive,
  newSecrets,
  usePlainStack,
  waitFor,
} from '../support/index.js';
import { outputOf } from '../support/processes.js';

const REFUSED_STATUS = 77;

const stack = await usePlainStack({ counts: { 'workflow-engine': 2 } }, after);
const { api } = stack;
const [engine] = stack.services('workflow-engine');
const [resident] = stack.services('launcher');

const invite = (fields) => api.post('/ops/join-tokens', fields);
const keyFile = (launcher) => path.join(launcher.settings.launcher_dir, 'key');
const listed = async (id) =>
  (await api.list('/ops/launchers', 'launchers')).find((launcher) => launcher.id === id);

async function assertRefused(launcher, reason) {
  const { status, output } = await launcher.finished();
  assert.match(output, reason);
  assert.equal(status, REFUSED_STATUS);
}

async function launchWaiting(script = '@wait', behaviour = {}) {
  const agent = await stack.addAgent(behaviour);
  const task = await stack.launch(agent, script);
  await agent.waitFor({ event: 'waiting' });
  return { agent, task, start: agent.starts()[0] };
}

/** A launcher that has enrolled and stopped, so that a BusClient can use its key. */
async function enrolled() {
  const launcher = await stack.addLauncher({ join_token: (await invite()).token });
  await stack.end(launcher);
  return launcher;
}

const [first, second] = [await enrolled(), await enrolled()];
const speakAs = (t, name, owner) => BusClient.connect(t, engine.address, name, keyFile(owner));

test('a launcher keeps a key of its own, and needs no token to come back', async () => {
  const { launcher_dir } = first.settings;
  assert.equal(fs.statSync(keyFile(first)).mode & 0o777, 0o600);
  assert.equal((await listed(first.id)).state, 'gone');

  const again = await stack.addLauncher({ launcher_dir, join_token: undefined });

  const shown = await listed(first.id);
  assert.equal(shown.state, 'live');
  assert.notEqual(shown.public_key, (await listed(second.id)).public_key);
  assert.match((await stack.cli(['launcher', 'list'])).stdout, new RegExp(`${first.id} .* live`));
  await stack.end(again);
});

test('a join token that is used up, expired, revoked or altered enrols nobody', async () => {
  const [expired, revoked] = [await invite(), await invite()];
  await stack.sql("UPDATE join_tokens SET expires_at = now() WHERE id = :'id'", { id: expired.id });
  await stack.cliJson(['launcher', 'revoke-token', revoked.id]);
  const env = { SLIPWAY_BUS_SECRET: stack.secrets.SLIPWAY_BUS_SECRET };
  const unused = (await stack.cliJson(['secrets', '--join-token'], { env })).SLIPWAY_JOIN_TOKEN;
  await stack.cliJson(['launcher', 'revoke-token', unused]);
  const good = stack.secrets.SLIPWAY_JOIN_TOKEN;
  const altered = good.slice(0, -5) + (good.at(-5) === 'A' ? 'B' : 'A') + good.slice(-4);
  const before = (await api.list('/ops/launchers', 'launchers')).length;

  const cases = [
    [first.settings.join_token, /used as often as it allows/],
    [expired.token, /has expired/],
    [revoked.token, /was revoked/],
    [unused, /was revoked/],
    [altered, /not one of this deployment's/],
  ];
  for (const [token, reason] of cases) {
    await assertRefused(await stack.add('launcher', { join_token: token }), reason);
  }

  assert.equal((await api.list('/ops/launchers', 'launchers')).length, before);
  const { join_tokens: tokens } = await stack.cliJson(['launcher', 'tokens']);
  assert.equal(tokens.find(({ id }) => id === expired.id).state, 'expired');
  assert.ok(tokens.every(({ token }) => token === undefined));
});

test("without CURVE, or with another deployment's token, there is no connection", async (t) => {
  const plain = new BusClient(engine.address, first.id, 'none');
  t.after(() => plain.signal('SIGKILL'));
  const token = (await newSecrets()).SLIPWAY_JOIN_TOKEN;
  const foreign = await stack.add('launcher', { join_token: token });
  const [projector] = stack.services('error-projector');
  const stray = new BusClient(projector.address, first.id, keyFile(first));
  t.after(() => stray.signal('SIGKILL'));

  await foreign.waitForOutput(/could not reach .* on the bus/);

  assert.equal(plain.output, '');
  assert.equal(stray.output, '', "a projector's port takes no launcher's key");
  await stack.end(foreign);
});

test("a launcher's key cannot send commands", async (t) => {
  const client = await speakAs(t, first.id, first);
  const actor = { role: 'operator' };
  const commands = [{ id: randomUUID(), actor, create_workspace: { name: 'forged' } }];

  client.send({ hellos: [{ service: 'gateway' }], commands });
  await client.waitForMessage('hellos');

  // An engine takes changes to the catalog in order, so the first would be there by now.
  await api.post('/workspaces', { name: 'honest' });
  assertProblem(await api.request('GET', '/workspaces/forged'), { status: 404 });
  assert.deepEqual([...client.received('replies'), ...client.received('changes')], []);
});

/** The numbers of a packed SessionRecord, by name. */
async function numbersIn(hex) {
  const args = ['--decode=slipway.SessionRecord', '-I.', 'proto/records.proto'];
  const input = Buffer.from(hex, 'hex');
  const text = await outputOf('protoc', args, { cwd: PROJECT_DIR, input });
  const fields = [...text.matchAll(/^(\w+): (\d+)$/gm)];
  assert.ok(fields.length > 0, text);
  return Object.fromEntries(fields.map(([, name, value]) => [name, Number(value)]));
}

test('a launcher cannot take the name of another, end its epoch or report for it', async (t) => {
  const { agent, task } = await launchWaiting();
  const [session] = await stack.rows(
    `SELECT id, execution_number, launcher_epoch::text, encode(rest, 'hex') AS rest
       FROM sessions WHERE task_id = :'id'`,
    { id: task.id },
  );
  const epoch = BigInt(session.launcher_epoch);
  const { id, execution_number } = session;
  const { prompt_generation, reports_applied } = await numbersIn(session.rest);
  const stamp = { session_id: id, execution_number, prompt_generation, launcher_epoch: epoch };
  const reports = [{ task_id: task.id, stamp, number: reports_applied + 1, ended: {} }];
  const farewell = { epoch, renewal: 1_000_000, leaving: true };

  const impostor = await speakAs(t, resident.id, first);
  impostor.send({ reports, renewals: [{ ...farewell, launcher_id: resident.id }] });
  await impostor.waitForMessage('hellos', { refusal: { code: 'launcher_key_mismatch' } });
  const neighbour = await speakAs(t, first.id, first);
  neighbour.send({ reports, renewals: [{ ...farewell, launcher_id: first.id }] });
  await neighbour.waitForMessage('acknowledgements');
  await neighbour.waitForMessage('leases');

  assert.equal((await listed(resident.id)).state, 'live');
  assert.equal((await api.get(`/tasks/${task.id}`)).state, 'running');
  agent.release();
  await api.waitForTask(task.id, { workflow_step_name: 'Review' });
  assert.deepEqual(impostor.received('orders'), []);
});

test("a launcher cannot answer another's query, even word for word", async (t) => {
  const clients = [];
  for (const { address } of stack.services('workflow-engine')) {
    clients.push(await BusClient.connect(t, address, second.id, keyFile(second)));
  }
  const renewal = { launcher_id: second.id, name: 'asked', epoch: 7, incarnation: 99, renewal: 1 };
  clients[0].send({ renewals: [{ ...renewal, lease_s: 60 }] });
  await clients[0].waitForMessage('leases');
  await clients[1].waitForMessage('hellos');
  const forger = await speakAs(t, first.id, first);
  const answer = ({ id, asker }, problem) => ({ answers: [{ query_id: id, asker, problem }] });

  let report;
  const checked = api.post('/ops/check', {}).then((result) => (report = result));
  const answered = new Set();
  await waitFor('the check to end', async () => {
    for (const client of clients) {
      client.send({ hellos: [{ service: 'launcher' }] });
      for (const query of client.received('queries').filter(({ id }) => !answered.has(id))) {
        answered.add(query.id);
        const ignored = () => engine.output.split('ignored an answer').length;
        const before = ignored();
        forger.send(answer(query, undefined));
        await waitFor('the engine to ignore it', () => ignored() > before);
        client.send(answer(query, { status: 500 }));
      }
    }
    return report;
  });

  // The forger said that all was well.
  const { checks } = await checked;
  assert.equal(checks.find(({ launcher }) => launcher === 'asked').cause, 'launcher_unavailable');
  clients[0].send({ renewals: [{ ...renewal, renewal: 2, leaving: true }] });
  await waitFor('it to leave', async () => (await listed(second.id)).state === 'gone');
});

const renewalOf = (launcher, fields) => ({
  ...{ launcher_id: launcher.id, name: 'spoken', epoch: 8, incarnation: 100, renewal: 1 },
  ...{ lease_s: 60, ...fields },
});

async function leave(client, launcher, epoch) {
  client.send({ renewals: [renewalOf(launcher, { epoch, renewal: 1_000_000, leaving: true })] });
  await waitFor('it to leave', async () => (await listed(launcher.id)).state === 'gone');
}

test("a launcher cannot fill an engine's queue with renewals, or hold an endless lease", async (t) => {
  const client = await speakAs(t, first.id, first);
  const unsound = [{ lease_s: 2 ** 31 - 1 }, { name: 'x'.repeat(20_000) }, { labels: ['a b'] }];
  const flood = Array.from({ length: 1500 }, (_, i) => ({ renewal: 2 + i }));

  client.send({ renewals: [...unsound, ...flood].map((fields) => renewalOf(first, fields)) });
  await client.waitForMessage('leases', { renewal: 9 });
  client.send({ renewals: [renewalOf(first, { renewal: 2000 })] });
  await client.waitForMessage('leases', { renewal: 2000 });

  const answered = client.received('leases').map(({ renewal }) => renewal);
  assert.deepEqual(answered, [2, 3, 4, 5, 6, 7, 8, 9, 2000]);
  await leave(client, first, 8);
});

test('a frame that would swell in memory is not unpacked', async (t) => {
  const client = await speakAs(t, first.id, first);

  client.send({ queries: Array(50_000).fill({}) });

  await engine.waitForOutput(new RegExp(`ignored a malformed frame from ${first.id}`));
});

test("a launcher that asks for another's name gets a name, and vitals, of its own", async (t) => {
  const { instance } = resident.settings;
  const client = await speakAs(t, first.id, first);
  const own = `${instance}-${first.id.slice(-8)}`;

  client.send({ renewals: [renewalOf(first, { name: instance, epoch: 9, incarnation: 101 })] });
  await client.waitForMessage('leases');
  client.send({ launcher_vitals: [{ instance, vitals: {} }] });

  assert.equal((await listed(first.id)).name, own);
  const query = "SELECT 1 FROM replicas WHERE instance = :'own'";
  await waitFor('its vitals', async () => (await stack.rows(query, { own })).length === 1);
  await leave(client, first, 9);
  // It keeps the name while it is gone, which leaves the other's unambiguous.
  assert.equal((await listed(first.id)).name, own);
});

test('no secret reaches an agent or a log', async () => {
  const { start } = await launchWaiting();
  const { SLIPWAY_JOIN_TOKEN, SLIPWAY_BUS_SECRET } = stack.secrets;
  const key = fs.readFileSync(keyFile(resident), 'utf8').split(' ')[0];
  const environment = fs.readFileSync(`/proc/${resident.pid}/environ`, 'utf8');

  for (const secret of [SLIPWAY_JOIN_TOKEN, SLIPWAY_BUS_SECRET, key]) {
    for (const text of [JSON.stringify(start.env), environment, stack.logs()]) {
      assert.ok(!text.includes(secret));
    }
  }
});

test('only the operator manages keys, and a mistake is named', async () => {
  const oncall = await api.asRole('oncall');
  await oncall.get('/ops/launchers');
  assertProblem(await oncall.request('POST', '/ops/join-tokens', {}), { status: 403 });
  assertProblem(await oncall.request('POST', `/ops/launchers/${first.id}/revoke`, {}), {
    status: 403,
  });
  assertProblem(await api.request('POST', '/ops/launchers/nobody/revoke', {}), { status: 404 });
  assertProblem(await api.request('DELETE', '/ops/join-tokens/nothing'), { status: 404 });
  assertProblem(await api.request('POST', '/ops/join-tokens', { max_uses: 0 }), {
    field: 'max_uses',
  });
});

test('a revoked launcher is told why, stops its agents, and stays out until invited', async () => {
  const { task, start } = await launchWaiting('@ignore-term\n@wait');
  const { launcher_dir, instance } = resident.settings;
  const earlier = (await invite({ launcher_id: resident.id })).token;
  resident.signal('SIGSTOP');

  const { stdout } = await stack.cli(['launcher', 'revoke', instance]);

  const asAgent = await api.as(start.env.SLIPWAY_TOKEN).request('GET', `/tasks/${task.id}`);
  resident.signal('SIGCONT');
  assertProblem(asAgent, { status: 401 });
  assert.match(stdout, /join token .* is revoked too/);
  await assertRefused(resident, /the operator has revoked this launcher's key/);
  assert.ok(!isAlive(start.pid));
  assert.equal((await listed(resident.id)).state, 'revoked');
  await api.waitForTask(task.id, ({ state }) => state !== 'running');
  for (const join_token of [earlier, (await invite()).token]) {
    await assertRefused(await stack.add('launcher', { launcher_dir, join_token }), /revoked/);
  }
  await assertRefused(await stack.add('launcher'), /the join token was revoked/);

  const { token } = await invite({ launcher_id: resident.id });
  await assertRefused(await stack.add('launcher', { join_token: token }), /not for this launcher/);
  fs.rmSync(keyFile(resident));
  assert.equal((await stack.addLauncher({ launcher_dir, join_token: token })).id, resident.id);
});

test('after the bus secret has changed, a new token brings a launcher back as itself', async () => {
  const [launcher] = stack.services('launcher');
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, 'before');
  await api.waitForTask(task.id, { workflow_step_name: 'Review' });
  const { public_key } = await listed(launcher.id);
  const { SLIPWAY_BUS_SECRET: bus_secret, SLIPWAY_JOIN_TOKEN: join_token } = await newSecrets();

  await stack.end(launcher);
  for (const replica of stack.services()) {
    await stack.end(replica);
    await stack.add(replica.service, { ...replica.settings, bus_secret });
  }
  await stack.addLauncher({ ...launcher.settings, join_token });
  await stack.waitUntilReady();

  assert.equal((await listed(launcher.id)).public_key, public_key);
  await api.post(`/tasks/${task.id}/messages`, { text: 'after' });
  await waitFor('the next prompt', () => agent.prompts().length === 2);
  assert.equal(agent.starts()[1].cwd, agent.starts()[0].cwd);
});
