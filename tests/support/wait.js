import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

// Generous, because it only ever delays a failure.
export const PATIENCE_MS = Number(process.env.SLIPWAY_TEST_PATIENCE_S ?? 30) * 1000;

const LONGEST_PAUSE_MS = 100;

/**
 * Calls `probe` until it gives something truthy, and returns that. An exception ends the wait.
 * `explain` gives what to show if time runs out.
 */
export async function waitFor(what, probe, { timeoutMs = PATIENCE_MS, explain } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
    const result = await probe();
    if (result) {
      return result;
    }
    if (performance.now() > deadline) {
      const seen = explain ? `; last seen: ${inspect(await explain(), { depth: 6 })}` : '';
      throw new Error(`timed out waiting for ${what}${seen}`);
    }
    await sleep(pauseMs);
  }
}

/** Whether `value` has every field of `pattern`, at any depth. A function or RegExp tests a field. */
export function matches(value, pattern) {
  if (typeof pattern === 'function') {
    return Boolean(pattern(value));
  }
  if (pattern instanceof RegExp) {
    return typeof value === 'string' && pattern.test(value);
  }
  if (typeof pattern !== 'object' || pattern === null) {
    return value === pattern;
  }
  if (typeof value !== 'object' || value === null) {
    return false;
  }
  return Object.entries(pattern).every(([name, field]) => matches(value[name], field));
}

export function describePattern(pattern) {
  return typeof pattern === 'function' ? String(pattern) : inspect(pattern, { depth: 6 });
}
