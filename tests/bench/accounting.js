// What processes have used, from /proc.
import fs from 'node:fs';

import { childrenOf, statFields } from '../support/processes.js';

// Linux reports times in hundredths of a second, whatever its own tick.
const TICK_MS = 10;

export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function statTimeMs(pid, firstField) {
  const fields = statFields(pid) ?? [];
  return TICK_MS * sum(fields.slice(firstField, firstField + 2).map(Number));
}

/** User and system time of all the threads of one process. */
export function ownCpuMs(pid) {
  return statTimeMs(pid, 11);
}

/** The time of the children that a process has reaped. */
export function reapedCpuMs(pid) {
  return statTimeMs(pid, 13);
}

/** The time of a process and of all its descendants, living or not. */
export function treeCpuMs(pid) {
  const living = childrenOf(pid).map((child) => treeCpuMs(child.pid));
  return ownCpuMs(pid) + reapedCpuMs(pid) + sum(living);
}

/** Busy time of the whole machine. */
export function machineCpuMs() {
  const totals = fs.readFileSync('/proc/stat', 'utf8').match(/\d+/g).map(Number);
  const [user, nice, system, , , interrupts, softInterrupts, stolen] = totals;
  return TICK_MS * (user + nice + system + interrupts + softInterrupts + stolen);
}

/** The proportional set size of these processes together. */
export function pssMb(pids) {
  const pssKb = (pid) =>
    Number(fs.readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').match(/^Pss: +(\d+)/m)[1]);
  return sum(pids.map(pssKb)) / 1024;
}

export function countDescriptors(pid) {
  return fs.readdirSync(`/proc/${pid}/fd`).length;
}
