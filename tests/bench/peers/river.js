// River, a job queue on PostgreSQL, behind the HTTP front in river/.
import path from 'node:path';

import { PROJECT_DIR } from '../../support/paths.js';
import { outputOf } from '../../support/processes.js';
import { startFront } from './front.js';

// The fetch cooldown is the shortest that River allows.
const TUNING = { pool: 10, fetchCooldownMs: 1, pollMs: 10 };

async function build() {
  const binary = path.join(PROJECT_DIR, 'build/support/river');
  const options = { cwd: path.join(PROJECT_DIR, 'tests/bench/peers/river'), timeoutMs: Infinity };
  await outputOf('go', ['build', '-buildvcs=false', '-o', binary], options).catch((error) => {
    throw new Error(`could not build River, which needs Go 1.25 or later: ${error.message}`);
  });
  return binary;
}

export async function start(agent, concurrency) {
  const command = [await build()];
  return startFront({ name: 'river', command, agent, tuning: { concurrency, ...TUNING } });
}
