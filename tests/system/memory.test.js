// A service that runs for months must not keep what it needed once.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { temporaryFolder, useStack } from '../support/index.js';

const LINE_BYTES = 12 * 1024 * 1024;

const stack = await useStack();

/** A sanitized service has another allocator, and leaves this heap empty. */
function heapBytes({ pid }) {
  const maps = fs.readFileSync(`/proc/${pid}/maps`, 'utf8');
  const heaps = [...maps.matchAll(/^(\w+)-(\w+) .*\[heap\]$/gm)];
  return heaps.reduce((sum, [, from, to]) => sum + parseInt(to, 16) - parseInt(from, 16), 0);
}

test("an agent's long line stays out of the heap, where it would leave a hole", async () => {
  const agent = await stack.addAgent();
  const [launcher] = stack.services('launcher');
  // A large block that is freed is what teaches the C library to take the next from the heap.
  const first = await stack.launch(agent, `@huge ${LINE_BYTES}`);
  await stack.api.waitUntilSettled(first.id);

  const unfinishedLine = path.join(temporaryFolder(), 'line');
  fs.writeFileSync(unfinishedLine, 'x'.repeat(LINE_BYTES));
  await stack.launch(agent, `@print ${unfinishedLine}\n@wait`);
  await agent.waitFor({ event: 'waiting' });

  const bytes = heapBytes(launcher);
  assert.ok(bytes < LINE_BYTES, `the heap has ${bytes} bytes`);
});
