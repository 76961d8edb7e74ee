// The connection to PostgreSQL, and what an engine does when a batch fails.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { program, run, useStack } from '../support/index.js';

const stack = await useStack();

async function play(scenario) {
  const result = await run(program('../support/database-client'), [stack.databaseUrl, scenario]);
  assert.equal(result.status, 0, result.output);
  return result.stdout.trim().split('\n');
}

test("a batch submitted amid another's transaction stays out of it", async () => {
  assert.deepEqual(await play('bystander'), [
    'first half: ok',
    'second half: conflict',
    'bystander: ok',
    'marks: 1',
    'count: ok',
  ]);
});

test('a transaction that is not continued is rolled back', async () => {
  assert.deepEqual(await play('abandoned'), ['first half: ok', 'marks: 0', 'count: ok']);
});

test('a refused batch writes nothing, and leaves its statements usable', async () => {
  assert.deepEqual(await play('refused'), [
    'bad first: refused',
    'bad last: refused',
    'good: ok',
    'marks: 1',
    'count: ok',
  ]);
});

test('a frozen server fails the batches that wait for it, and is dialled again', async () => {
  assert.deepEqual(await play('frozen'), [
    'sent: unavailable',
    'waiting: unavailable',
    'afterwards: ok',
  ]);
});
