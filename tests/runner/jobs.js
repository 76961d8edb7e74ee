import os from 'node:os';

import { PROJECT_DIR } from '../support/paths.js';
import { Program } from '../support/processes.js';

const JOB_TIMEOUT_MS = 15 * 60_000;

/** Runs a command, from the project's root by default, and returns {ok, output, seconds}. */
export async function job([command, ...args], { env, cwd = PROJECT_DIR, timeoutMs } = {}) {
  const running = new Program(command, args, { cwd, env: { ...process.env, ...env }, input: '' });
  const beganMs = performance.now();
  try {
    const { status, output } = await running.finished({ timeoutMs: timeoutMs ?? JOB_TIMEOUT_MS });
    return { ok: status === 0, output, seconds: Math.round((performance.now() - beganMs) / 1000) };
  } catch {
    running.signal('SIGTERM');
    return { ok: false, output: `${running.output}\n${running.title} ran out of time\n` };
  }
}

/** Calls `work` on each item, `perCore` at once for each core. */
export async function inParallel(items, work, perCore = 1) {
  const waiting = [...items];
  const worker = async () => {
    while (waiting.length > 0) {
      await work(waiting.shift());
    }
  };
  const workers = Number(process.env.SLIPWAY_TEST_JOBS ?? perCore * os.availableParallelism());
  await Promise.all(Array.from({ length: workers }, worker));
}
