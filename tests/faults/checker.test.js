// What the checker may excuse, on the evidence of one task with two prompts.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { violations } from './checker.js';

const taskId = 'task';
const arrival = (name, atUs) => ({ taskId, event: 'prompt', name, atUs, pid: atUs });
const failure = (cause, atUs) => ({ taskId, cause, atUs });
const message = (atUs) => ({ taskId, kind: 'message_sent', atUs });

/** The kinds of violation of a task that shows an error, on a launcher that was killed. */
function verdict(parts) {
  const found = violations({
    tasks: [{ id: taskId, hasError: true, launcher: 'killed', step: 'Review' }],
    prompts: ['first', 'second'].map((name) => ({ taskId, name, chunks: 0 })),
    faults: [{ explainsFailures: true, target: 'killed', fromUs: 0, untilUs: 100 }],
    ...{ journal: [], history: [], failures: [], answers: [], messages: [] },
    ...{ busyTasks: [], takenSlots: [], agents: [] },
    ...parts,
  });
  return found.map((violation) => violation.split(':')[0]);
}

test('an error that no recorded failure explains excuses no lost prompt', () => {
  const journal = [arrival('first', 10)];
  assert.deepEqual(verdict({ journal }), ['lost prompt']);
  assert.deepEqual(verdict({ journal, failures: [failure('launcher_lost', 20)] }), []);
});

test('a later failure does not excuse a prompt that was skipped', () => {
  const journal = [arrival('second', 10)];
  assert.deepEqual(verdict({ journal, failures: [failure('launcher_lost', 20)] }), ['lost prompt']);
});

test('a repeat is excused only by a message that came before it', () => {
  const journal = [arrival('first', 10), arrival('first', 40), arrival('second', 60)];
  const failures = [failure('delivery_uncertain', 20)];
  assert.deepEqual(verdict({ journal, failures, history: [message(30)] }), []);
  assert.deepEqual(verdict({ journal, failures, history: [message(50)] }), ['repeated prompt']);
});
