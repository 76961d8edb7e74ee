// A trial is {attempt, constant, long}. `attempt(size)` gives ACCEPTED, or else how it was refused.
import assert from 'node:assert/strict';
import fs from 'node:fs';

export const ACCEPTED = 'accepted';

export const letters = (count) => 'x'.repeat(count);
export const listOf = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const mapOf = (count, value) => Object.fromEntries(listOf(count, (i) => [`k${i}`, value]));
/** `text`, with letters in place of its "…" to make it so many bytes. */
export const filled = (text, bytes) =>
  text.replace('…', letters(bytes - Buffer.byteLength(text.replace('…', ''))));

/**
 * `further` matches a refusal that comes from beyond the limit's check, where the attempt cannot
 * succeed or need not.
 */
export async function outcomeOf(request, further) {
  const { status, text } = await request;
  return status < 300 || further?.test(text) ? ACCEPTED : `${status} ${text}`;
}

/** For what is counted as it grows: adds to `count` of them, and gives the last outcome. */
export function growing(add, present = 0) {
  return async (count) => {
    let outcome;
    for (; present < count; present++) {
      assert.equal(outcome ?? ACCEPTED, ACCEPTED, `number ${present}`);
      outcome = await add();
    }
    return outcome;
  };
}

/** What the processes have used so far: CPU together, and memory at the largest one's peak. */
export function usageOf(processes) {
  const read = ({ pid }, name) => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const nanoseconds = processes.map((one) => Number(read(one, 'schedstat').split(' ')[0]));
  const peaksKib = processes.map((one) => Number(read(one, 'status').match(/VmHWM:\s*(\d+)/)[1]));
  return {
    cpuS: nanoseconds.reduce((sum, each) => sum + each) / 1e9,
    peakMib: Math.max(...peaksKib) / 1024,
    sanitized: read(processes[0], 'maps').includes('libasan'),
  };
}
