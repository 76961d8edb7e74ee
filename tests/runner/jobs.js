import os from 'node:os';

import { PROJECT_DIR } from '../support/paths.js';
import { Program } from '../support/processes.js';

const JOB_TIMEOUT_MS = 15 * 60_000;
const JOBS_AT_ONCE = Number(process.env.SLIPWAY_TEST_JOBS ?? os.availableParallelism());

/** Runs a command, from the project's root by default, and returns {ok, output}. */
export async function job([command, ...args], { env, cwd = PROJECT_DIR, timeoutMs } = {}) {
  const running = new Program(command, args, { cwd, env: { ...process.env, ...env }, input: '' });
  try {
    const { status, output } = await running.finished({ timeoutMs: timeoutMs ?? JOB_TIMEOUT_MS });
    return { ok: status === 0, output };
  } catch {
    running.signal('SIGTERM');
    return { ok: false, output: `${running.output}\n${running.title} ran out of time\n` };
  }
}

/** Calls `work` on each item, as many at once as there are cores. */
export async function inParallel(items, work) {
  const waiting = [...items];
  const worker = async () => {
    while (waiting.length > 0) {
      await work(waiting.shift());
    }
  };
  await Promise.all(Array.from({ length: JOBS_AT_ONCE }, worker));
}
