// Finding the primary among several hosts, and never answering for what its standby lacks.
import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertProblem, temporaryFolder, waitFor } from '../support/index.js';
import { outputOf } from '../support/processes.js';
import { ServerPair, urlOf } from './database.js';
import { Deployment } from './deployment.js';
import { SWITCH_ADDRESS, addHost } from './network.js';

const database = await ServerPair.start();
const { primary, standby } = database;

function startControlPlane(t, url) {
  return Deployment.start(t, database, {
    services: ['gateway', 'workflow-engine'],
    settings: { database_url: url, request_timeout_s: 3 },
  });
}

test('services pass over a silent host and a read-only one', async (t) => {
  const silent = await addHost();
  await silent.unplug();
  const hosts = [silent, standby.host, primary.host].map((host) => host.address);

  const { api } = await startControlPlane(t, urlOf(hosts, '?connect_timeout=2'));

  const task = await api.post('/tasks', { title: 'stored' });
  assert.equal(await primary.sql(`SELECT title FROM tasks WHERE id = '${task.id}'`), 'stored');
});

test('a name server that never answers blocks no service', async (t) => {
  const nameServer = dgram.createSocket('udp4').bind(53, SWITCH_ADDRESS);
  t.after(() => nameServer.close());
  const resolver = path.join(temporaryFolder('resolver'), 'resolv.conf');
  fs.writeFileSync(resolver, `nameserver ${SWITCH_ADDRESS}\noptions timeout:30 attempts:5\n`);
  await outputOf('mount', ['--bind', resolver, '/etc/resolv.conf']);
  const deployment = await startControlPlane(t, primary.url);
  const [gateway] = deployment.replicas('gateway');
  await gateway.stop('SIGTERM');
  gateway.env.SLIPWAY_DATABASE_URL = urlOf(['database.test']);
  const asked = once(nameServer, 'message');

  gateway.start();
  await gateway.runs.at(-1).waitForOutput(/listening on/);
  const read = deployment.api.request('GET', '/tasks');
  await asked;

  assert.equal((await deployment.api.fetch('GET', '/healthz')).status, 200);
  assertProblem(await read, { status: 503 });
});

for (const ending of ['pg_terminate_backend', 'pg_cancel_backend']) {
  test(`a commit made visible by ${ending} is answered only once the standby has it`, async (t) => {
    const { api } = await startControlPlane(t, primary.url);
    const body = { title: ending };
    const waiting = `FROM pg_stat_activity WHERE wait_event = 'SyncRep'
                     AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'tasks'::regclass)`;
    await standby.host.unplug();

    const reply = api.request('POST', '/tasks', body);
    await waitFor('the commit to wait', () => primary.sql(`SELECT ${ending}(pid) ${waiting}`));

    await primary.waitUntil('it to show', `EXISTS (SELECT FROM tasks WHERE title = '${ending}')`);
    assertProblem(await reply, { status: 503, code: 'outcome_unknown' });
    await standby.stop('SIGQUIT');
    await standby.host.plugIn();
    await standby.start();
    await primary.sql("SELECT pg_logical_emit_message(true, 'test', '')");
    await api.post('/tasks', { title: 'afterwards' });
  });
}
