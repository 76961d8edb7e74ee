import os from 'node:os';

import { PROJECT_DIR } from '../support/paths.js';
import { Program } from '../support/processes.js';

const JOB_TIMEOUT_MS = 15 * 60_000;
const YIELDING_TIMEOUT_MS = 60 * 60_000;
const FIXED_JOBS = Number(process.env.SLIPWAY_TEST_JOBS) || undefined;

/** Runs a command, from the project's root by default, and returns {ok, status, output, seconds}. */
export async function job([command, ...args], { env, cwd = PROJECT_DIR, timeoutMs } = {}) {
  const running = new Program(command, args, { cwd, env: { ...process.env, ...env }, input: '' });
  const beganMs = performance.now();
  try {
    const { status, output } = await running.finished({ timeoutMs: timeoutMs ?? JOB_TIMEOUT_MS });
    return {
      ok: status === 0,
      status,
      output,
      seconds: Math.round((performance.now() - beganMs) / 1000),
    };
  } catch {
    running.signal('SIGTERM');
    return { ok: false, output: `${running.output}\n${running.title} ran out of time\n` };
  }
}

/** Starts work in the order of asking, as far as there are cores for it. */
class Line {
  #waiting = [];
  #freeCores = FIXED_JOBS ?? os.availableParallelism();

  async run(perCore, work) {
    const cores = FIXED_JOBS ? 1 : 1 / perCore;
    await new Promise((start) => {
      this.#waiting.push({ cores, start });
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#freeCores += cores;
      this.#admit();
    }
  }

  #admit() {
    while (this.#waiting[0]?.cores <= this.#freeCores) {
      const { cores, start } = this.#waiting.shift();
      this.#freeCores -= cores;
      start();
    }
  }
}

const testLine = new Line();
const checkLine = new Line();
let testsComeFirst = false;

/** Calls `work` on each item, `perCore` at once for each core. All callers share the cores. */
export function inParallel(items, work, perCore = 1) {
  return Promise.all(items.map((item) => testLine.run(perCore, () => work(item))));
}

/** From now on, work that only computes gets the processor while the tests wait for something. */
export function putTestsFirst() {
  testsComeFirst = true;
}

/** A `job` that only computes, and may therefore take as long as the tests make it wait. */
export function computation(command) {
  return testsComeFirst
    ? job(['nice', '-n', '19', ...command], { timeoutMs: YIELDING_TIMEOUT_MS })
    : job(command);
}

/** A `computation` that needs one core, and waits for its turn among those. */
export function check(command) {
  return checkLine.run(1, () => computation(command));
}
