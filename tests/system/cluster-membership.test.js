import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { after, test } from 'node:test';

import {
  Program,
  freePorts,
  newSecrets,
  program,
  usePlainStack,
  waitFor,
} from '../support/index.js';
import { settingVariables } from '../support/plain-stack.js';

const counts = { 'workflow-engine': 2, launcher: 2 };
const stack = await usePlainStack({ counts, settings: { log_level: 'debug' } }, after);
const agent = await stack.addInstantAgent();

const instances = async (service) => {
  const query = "SELECT instance FROM replicas WHERE service = :'service' ORDER BY 1";
  return (await stack.rows(query, { service })).map((row) => row.instance);
};

async function launchAll(count) {
  const tasks = await Promise.all(Array.from({ length: count }, () => stack.launch(agent, 'go')));
  for (const task of tasks) {
    await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
  }
  return tasks;
}

const waitUntilKnown = (replica, engine) =>
  replica.waitForOutput(new RegExp(`${engine.settings.instance} is present`));

test('a launcher that is told of one engine finds the other, and launches run', async () => {
  for (const launcher of stack.services('launcher')) {
    await waitUntilKnown(launcher, stack.services('workflow-engine')[1]);
  }
  await launchAll(8);
});

test('every gateway, engine and projector keeps a row, and long-dead rows go', async () => {
  await stack.sql(`INSERT INTO replicas (service, instance, bus_address, version, started_at,
    last_seen_at) VALUES ('gateway', 'dead', '', '', now(), now() - interval '1h')`);
  const projector = await stack.add('error-projector');

  await waitFor('its row', async () => (await instances('error-projector')).length === 2);
  assert.deepEqual(await instances('gateway'), [stack.services('gateway')[0].settings.instance]);
  assert.equal((await instances('workflow-engine')).length, 2);
  await waitUntilKnown(stack.services('gateway')[0], projector);

  assert.equal((await stack.end(projector)).status, 0);
  assert.equal((await instances('error-projector')).length, 1);
});

test('engines join, stop and die under load, and each prompt arrives once', async () => {
  const before = agent.prompts().length;
  const old = stack.services('workflow-engine');
  let launched = 0;
  let going = true;
  const load = (async () => {
    while (going) {
      launched += (await launchAll(4)).length;
    }
  })();

  for (const [index, signal] of ['SIGKILL', 'SIGTERM'].entries()) {
    const engine = await stack.add('workflow-engine');
    for (const replica of [...stack.services('launcher'), ...stack.services('gateway')]) {
      await waitUntilKnown(replica, engine);
    }
    await stack.end(old[index], signal);
  }
  going = false;
  await load;
  launched += (await launchAll(4)).length;

  assert.equal(agent.prompts().length - before, launched);
});

test('work leaves a frozen engine, and returns when it thaws', async () => {
  const [engine] = stack.services('workflow-engine');
  const [gateway] = stack.services('gateway');
  const { instance } = engine.settings;
  engine.signal('SIGSTOP');
  try {
    await gateway.waitForOutput(new RegExp(`${instance} has gone silent`));
    await launchAll(8);
  } finally {
    engine.signal('SIGCONT');
  }
  await gateway.waitForOutput(new RegExp(`${instance} has gone silent[^]*${instance} is present`));
});

test('the links of the bus outlast an outage of the database', async () => {
  const [gateway] = stack.services('gateway');
  const logged = gateway.output.length;
  await stack.sql("UPDATE replicas SET last_seen_at = now() - interval '1min'");
  await stack.stopDatabase();
  await gateway.waitForOutput(/could not reach the database/);
  await stack.startDatabase();

  await launchAll(4);
  const since = gateway.output.slice(logged);
  const departures = since.match(/has left/g) ?? [];
  assert.equal(departures.length, (since.match(/has gone silent/g) ?? []).length);
});

test('an engine that is named twice, once by a host name, counts once', async () => {
  const [engine, other] = stack.services('workflow-engine');
  const port = engine.address.split(':')[1];
  const engines = `localhost:${port},[::ffff:127.0.0.1]:${port}`;
  const launcher = await stack.addLauncher({ engines });
  await waitUntilKnown(launcher, other);

  await launchAll(8);
  await stack.end(launcher);
  const arrivals = launcher.output.match(new RegExp(`${engine.settings.instance} is present`, 'g'));
  assert.equal(arrivals.length, 1 + (launcher.output.match(/has gone silent/g) ?? []).length);
});

test('a launcher says which engine it cannot reach, though it reaches others', async () => {
  const bus_advertise = `127.0.0.1:${await freePorts()}`;

  const engine = await stack.add('workflow-engine', { bus_advertise });

  await stack.services('launcher')[0].waitForOutput(new RegExp(`could not reach ${bus_advertise}`));
  await stack.end(engine);
});

test('a gateway with another secret reaches no engine, and says so', async () => {
  const gateway = await stack.add('gateway', {
    bus_secret: (await newSecrets()).SLIPWAY_BUS_SECRET,
  });
  const api = stack.gateways.pop();

  await gateway.waitForOutput(/could not reach 127\.0\.0\.1:\d+ on the bus.*secret/);
  assert.equal((await api.fetch('GET', '/readyz')).status, 503);
  await stack.end(gateway);
});

test('clients cannot take the descriptors that a gateway needs to reach the database', async (t) => {
  const limit = 256;
  const port = await freePorts();
  const [{ settings }] = stack.services('gateway');
  const own = { ...settings, instance: 'cramped', listen: `127.0.0.1:${port}` };
  const env = { ...stack.env, ...settingVariables(own), PGAPPNAME: 'cramped' };
  const args = [`--nofile=${limit}`, program('slipway-gateway')];
  const gateway = new Program('prlimit', args, { env, input: '' });
  t.after(() => stack.end(gateway));
  const keeper = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const options = { agent: keeper, headers: { authorization: `Bearer ${stack.token}` } };
  const isServed = async () => {
    const request = http.get(`http://${own.listen}/api/v1/tasks`, options);
    const [response] = await once(request, 'response').catch(() => []);
    return response?.resume().statusCode === 200;
  };
  await waitFor('the gateway to serve', isServed);

  const crowd = Array.from({ length: limit }, () => net.connect(port, '127.0.0.1'));
  t.after(() => crowd.forEach((client) => client.destroy()));
  await Promise.all(
    crowd.map((client) =>
      once(
        client.on('error', () => {}),
        'connect',
      ),
    ),
  );
  const held = () => fs.readdirSync(`/proc/${gateway.pid}/fd`).length;
  await waitFor('the crowd to be let in', () => held() > (limit * 3) / 4);
  await stack.sql(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                    WHERE application_name = 'cramped'`);

  await waitFor('the client that came first to be served again', isServed);
  assert.ok(held() < limit - 8, `it holds ${held()} descriptors`);
});

test('unsound settings are refused by name', async () => {
  const cases = [
    ['gateway', { bus_secret: 'short' }, /--bus-secret .* 32 characters/],
    ['workflow-engine', { bus_secret: undefined }, /--bus-secret .* 32 characters/],
    ['workflow-engine', { bus_listen: undefined }, /--bus-listen .* be set/],
    ['error-projector', { bus_listen: '7500' }, /--bus-listen .* HOST:PORT/],
    ['error-projector', { bus_advertise: 'a b' }, /--bus-advertise .* HOST/],
    ['launcher', { engines: 'no-port' }, /--engines .* HOST:PORT/],
    ['launcher', { join_token: undefined }, /--join-token .* be set/],
    ['gateway', { database_url: undefined }, /--database-url .* be set/],
    ...['hunter%zz', 'hunter/2', 'a@hunter'].map((password) => [
      'workflow-engine',
      { database_url: `postgresql://127.0.0.1:${password}@127.0.0.1:1/slipway?hostaddr=127.0.0.1` },
      /^(?![^]*hunter).*--database-url .* percent-encoded/,
    ]),
    ['launcher', { join_token: 'slipway_join_cut' }, /--join-token .* whole token/],
  ];
  for (const [service, settings, complaint] of cases) {
    const { status, output } = await (await stack.add(service, settings)).finished();
    assert.equal(status, 2, output);
    assert.match(output, complaint);
  }
});
