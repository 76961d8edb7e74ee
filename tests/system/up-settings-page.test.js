import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { PROJECT_DIR, program, run } from '../support/index.js';

test('the reference of settings matches their table', async () => {
  const { stdout } = await run(program('slipway'), ['settings-page']);

  assert.match(stdout, /`--lease-s` \| `SLIPWAY_LEASE_S`/);
  assert.equal(
    fs.readFileSync(path.join(PROJECT_DIR, 'docs/settings.md'), 'utf8'),
    stdout,
    'docs/settings.md is out of date: run `slipway settings-page > docs/settings.md`',
  );
});
