import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { loopbackCertificate } from '../support/certificates.js';
import { Checkouts } from '../support/checkouts.js';
import { handOver, startDatabaseServer } from '../support/postgres.js';
import { Repository, isAlive, startStack, temporaryFolder, waitFor } from '../support/index.js';
import { outputOf } from '../support/processes.js';

const SETTINGS = { launcher_slots: 1 };
const QUICK = { fsync: 'off' };

/** Backs up amid one turn and one launch that waits, then lets both finish. */
async function backUpAmidWork(stack, backUp) {
  const checkouts = await Checkouts.on(stack);
  const { api, agent } = checkouts;
  const finished = await checkouts.run(Repository.origin(), '@write kept.txt kept');
  const running = await stack.launch(agent, '@say working\n@wait');
  await api.waitForMessage(running.id, { kind: 'agent' });
  const waiting = await stack.launch(agent, 'pending');
  await api.waitForTask(waiting.id, { state: 'queued' });

  await backUp();

  agent.release();
  await api.waitForTask(waiting.id, { workflow_step_name: 'Review' });
  // Its new epoch is one that the backup has never heard of.
  await stack.kill('launcher');
  const later = await stack.launch(agent, '@hang');
  const { pid } = await agent.waitForPrompt(4);
  return { checkouts, agent, finished, running, waiting, later, pid };
}

async function assertRestored(stack, { checkouts, agent, finished, running, waiting, later, pid }) {
  const { api } = stack;
  const failedWith = (cause) => ({ state: 'failed', status_summary: { active_error: { cause } } });
  await api.waitForTask(running.id, failedWith('launcher_lost'));
  const doubted = await api.waitForTask(waiting.id, failedWith('delivery_uncertain'));
  await waitFor("the forgotten task's agent to end", () => !isAlive(pid));
  assert.equal((await api.request('GET', `/tasks/${later.id}`)).status, 404);

  await api.post(`/tasks/${finished.task.id}/messages`, { text: 'after the restore' });
  await api.waitForTask(finished.task.id, { waiting_for: 'paused' });
  assert.equal(agent.prompts().length, 4);
  await stack.cliJson(['resume']);
  await agent.waitForPrompt(5);
  assert.equal((await checkouts.finish(finished.task)).checkout.read('kept.txt').trim(), 'kept');
  assert.equal(agent.prompts().length, 5);

  const error_stamp = doubted.status_summary.active_error.stamp;
  await api.post(`/tasks/${waiting.id}/recover`, { action: 'retry_launch', error_stamp });
  await api.waitForTask(waiting.id, { workflow_step_name: 'Review' });
}

function dump(url, file) {
  return outputOf('pg_dump', ['--format=custom', `--file=${file}`, url]);
}

test('a dump that is loaded under running services is noticed, and repeats no prompt', async (t) => {
  const stack = await startStack(t, { settings: SETTINGS });
  const file = path.join(temporaryFolder(), 'slipway.dump');
  const scene = await backUpAmidWork(stack, () => dump(stack.databaseUrl, file));
  const [engine] = stack.services('workflow-engine');
  stack.excuse(engine.pid);

  const flags = ['--single-transaction', '--clean', '--if-exists', '--no-owner'];
  await outputOf('pg_restore', [...flags, `--dbname=${stack.databaseUrl}`, file]);

  await waitFor('the engine to start again', () => !isAlive(engine.pid));
  await assertRestored(stack, scene);
});

test('a dump is noticed on a hosted server, which wants TLS and grants no superuser', async (t) => {
  const stack = await startStack(t, { settings: SETTINGS });
  const file = path.join(temporaryFolder(), 'slipway.dump');
  const scene = await backUpAmidWork(stack, () => dump(stack.databaseUrl, file));
  await stack.stop();

  const certificate = loopbackCertificate();
  await handOver(certificate.keyFile);
  const tls = { ssl: 'on', ssl_cert_file: certificate.file, ssl_key_file: certificate.keyFile };
  const server = await startDatabaseServer({ ...QUICK, ...tls });
  const setUp = [
    '--command=CREATE ROLE tenant LOGIN',
    '--command=CREATE DATABASE hosted OWNER tenant',
  ];
  await outputOf('psql', [...setUp, server.url]);
  const { host } = new URL(server.url);
  const url = `postgres://tenant@${host}/hosted?sslmode=verify-full&sslrootcert=${certificate.file}`;
  await outputOf('pg_restore', ['--single-transaction', '--no-owner', `--dbname=${url}`, file]);
  await stack.start({ database_url: url });

  await assertRestored(stack, scene);
  assert.equal(await stack.sql('SELECT bool_and(ssl) FROM pg_stat_ssl'), 't');
});

test('a physical backup is restored under a label, which acts only once', async (t) => {
  const original = await startDatabaseServer(QUICK);
  const stack = await startStack(t, { settings: { ...SETTINGS, database_url: original.url } });
  const folder = temporaryFolder('base-backup');
  const flags = [
    '--checkpoint=fast',
    '--no-sync',
    `--dbname=${original.url}`,
    `--pgdata=${folder}`,
  ];
  const scene = await backUpAmidWork(stack, () => outputOf('pg_basebackup', flags));
  await stack.stop();
  await original.stop();

  const server = await startDatabaseServer(QUICK, folder);
  await stack.start({ database_url: server.url, restored: 'first' });
  await assertRestored(stack, scene);

  await stack.restart();
  await scene.checkouts.followUp(scene.finished.task);
});
