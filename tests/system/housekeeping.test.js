import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts, cloneOf } from '../support/checkouts.js';
import { Repository, startStack, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ settings: { checkout_retention_s: 1 } });
const { api } = stack;
const checkouts = await Checkouts.on(stack);

const complete = (task) => api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Done' });
const kindsIn = async (task) => (await api.history(task.id)).map(({ kind }) => kind);

test('only a completed task releases its checkout, and its next turn gets the work back', async () => {
  const origin = Repository.origin();
  const open = await checkouts.run(origin, '@write notes.txt open');
  const archived = await checkouts.run(origin);
  await checkouts.shelve(archived);
  const { task, checkout } = await checkouts.run(origin, '@write notes.txt unsaved');
  const index = checkout.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  const status = checkout.git('status', '--porcelain');

  await complete(task);

  await waitFor('the checkout to go', () => !fs.existsSync(checkout.path));
  assert.ok(!fs.existsSync(index));
  assert.equal((await kindsIn(task)).at(-1), 'checkouts_released');
  assert.equal((await api.get(`/tasks/${task.id}`)).state, 'completed');
  assert.match(JSON.stringify(await api.get(`/tasks/${task.id}/changes`)), /notes\.txt/);
  assert.ok(fs.existsSync(open.checkout.path));
  assert.ok((await api.get(`/tasks/${archived.task.id}`)).archived_at);

  await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Review' });
  await checkouts.followUp(task);
  assert.match(fs.readFileSync(path.join(checkout.path, 'notes.txt'), 'utf8'), /^unsaved/);
  assert.equal(checkout.git('status', '--porcelain'), status);
});

test('a clone in which packs have piled up is packed again, and keeps its shelves', async () => {
  const run = await checkouts.run(Repository.origin(), '@write notes.txt unsaved');
  const clone = cloneOf(run.checkout);
  clone.git('config', 'gc.autoPackLimit', '2');
  for (const name of ['a', 'b', 'c']) {
    run.checkout.git('-c', 'gc.auto=0', 'commit', '--allow-empty', '--message', name);
    clone.git('repack', '--quiet', '-d');
  }
  const packs = () => Number(clone.git('count-objects', '-v').match(/packs: (\d+)/)[1]);
  assert.ok(packs() > 2);

  await checkouts.shelve(run);

  await waitFor('one pack', () => packs() === 1);
  await api.post(`/tasks/${run.task.id}/unarchive`);
  await checkouts.followUp(run.task);
  assert.match(fs.readFileSync(path.join(run.checkout.path, 'notes.txt'), 'utf8'), /^unsaved/);
});

test('archived tasks are deleted when the operator asks, however deep in the table', async (t) => {
  const own = await startStack(t, { settings: { archive_retention_s: 1 } });
  const create = () => own.api.post('/tasks', { title: 'old' });
  const archive = (task) => own.api.post(`/tasks/${task.id}/archive`);
  const early = await Promise.all(Array.from({ length: 9 }, create));
  for (let hundreds = 0; hundreds < 11; hundreds++) {
    await Promise.all(Array.from({ length: 100 }, create));
  }
  const late = await create();

  await Promise.all([...early, late].map(archive));

  const total = async (query) => (await own.api.get(`/tasks?limit=1${query}`)).total;
  await waitFor('the archive to empty', async () => (await total('&archived=true')) === 0);
  assert.equal(await total(''), 1100);
});
