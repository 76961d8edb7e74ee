// What replicas do when a newer, older or different version has been at their database.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { Stack, program, run, usePlainStack, waitFor } from '../support/index.js';

const CANNOT_USE = 78;
const DATABASE_USERS = ['gateway', 'workflow-engine', 'error-projector'];

const stack = await usePlainStack({}, after);
const agent = await stack.addAgent();
const known = Number(await stack.sql('SELECT max(version) FROM slipway_migrations'));

const record = (version, additive) =>
  `INSERT INTO slipway_migrations VALUES (${version}, 'digest', ${additive}, '9.${version}.0');`;

async function launchToReview(prompt) {
  const task = await stack.launch(agent, prompt);
  return stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
}

test('an additive migration fails no request and no turn of older replicas', async () => {
  await launchToReview('@say before');
  const running = await stack.launch(agent, '@wait\n@say across');
  await agent.waitFor({ event: 'waiting' });
  const lists = ['/tasks', '/workflows', '/agent-profiles', '/tokens', '/ops/launchers'];
  const readAll = () => Promise.all(lists.map((list) => stack.api.get(list)));
  await readAll();

  // One table at a time, since a transaction that took them all would meet the replicas' locks.
  await stack.sql(`
    SELECT format('ALTER TABLE %I ADD COLUMN novelty text NOT NULL DEFAULT ''new''', tablename)
      FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'slipway_migrations' \\gexec
    CREATE TABLE novelties (id integer PRIMARY KEY);
    ${record(known + 1, true)}`);

  await readAll();
  agent.release();
  await stack.api.waitForTask(running.id, { workflow_step_name: 'Review' });
  await stack.api.post('/workspaces', { name: 'later' });
  const failed = await stack.launch(agent, '@exit 3');
  await stack.api.waitForTask(failed.id, { state: 'failed' });
  assert.equal(stack.services().length, 4);
  assert.doesNotMatch(stack.logs(), /the database answered/);
});

test('older replicas start on a database that has an additive migration', async () => {
  for (const service of DATABASE_USERS) {
    const [old] = stack.services(service);
    await stack.end(old);
    await stack.add(service, old.settings);
  }
  await stack.waitUntilReady();

  await launchToReview('@say after');
});

test('a gateway is not ready while the schema is older than its own', async () => {
  await stack.sql('CREATE TABLE aside AS TABLE slipway_migrations; DELETE FROM slipway_migrations');

  const readiness = () => stack.api.fetch('GET', '/readyz');
  await waitFor('the gateway to wait', async () => /a migration/.test((await readiness()).text));
  assert.equal((await readiness()).status, 503);
  assert.match(stack.logs('gateway'), /older schema; waiting for a workflow engine/);

  await stack.sql('INSERT INTO slipway_migrations TABLE aside');
  await stack.waitUntilReady();
});

test('a migration that is not additive ends older replicas, and keeps them out', async () => {
  const refusal = `cannot use this database: slipway 9.${known + 2}.0 has upgraded it to schema`;
  const running = DATABASE_USERS.flatMap((service) => stack.services(service));
  const assertRefused = async (replica) => {
    const { status, output } = await replica.finished();
    assert.equal(status, CANNOT_USE, output);
    assert.match(output, new RegExp(refusal));
  };

  await stack.sql(
    `BEGIN; ALTER TABLE replicas RENAME TO members; ${record(known + 2, false)} COMMIT`,
  );

  await Promise.all(running.map(assertRefused));
  for (const service of DATABASE_USERS) {
    await assertRefused(await stack.add(service, { restored: 'would-pause' }));
  }
  assert.equal(await stack.sql('SELECT count(*) FROM controls'), '0');
});

test('slipway up refuses the tables of a different build at once, and says why', async () => {
  await stack.sql(`UPDATE slipway_migrations SET digest = 'other' WHERE version = 1`);
  const { env, dataDir } = new Stack();
  const flags = ['--data-dir', dataDir, '--listen', stack.started[0].address];

  const { status, output } = await run(program('slipway'), ['up', ...flags], {
    env: { ...env, SLIPWAY_DATABASE_URL: stack.databaseUrl },
  });

  assert.equal(status, 1, output);
  assert.match(output, /with a different migration 1 made its tables/);
  assert.match(output, /error: this version cannot use the database's schema/);
  assert.doesNotMatch(output, /restarting/);
});
