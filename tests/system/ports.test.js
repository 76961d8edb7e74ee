// Test files run side by side, so two of them must never be given the same port.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { outputOf } from '../support/processes.js';
import { claimPort, freePorts } from '../support/ports.js';

test('a port that was given out is refused to others before anything listens on it', async () => {
  const first = await freePorts(2);
  const script = `
    import { claimPort } from '${new URL('../support/ports.js', import.meta.url)}';
    console.log(await claimPort(${first}), await claimPort(${first + 1}));`;
  const elsewhere = await outputOf(process.execPath, ['--input-type=module', '--eval', script]);
  assert.equal(elsewhere.trim(), 'false false');
  assert.equal(await claimPort(first), false);
});
