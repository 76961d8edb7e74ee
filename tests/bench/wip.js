// The program behind `tests/bench/run wip`: what freeing a slot costs, by the length of the line.
import assert from 'node:assert/strict';
import os from 'node:os';

import { childrenOf } from '../support/processes.js';
import { Stack } from '../support/stack.js';
import { addWorkflow } from '../support/workflows.js';
import { ownCpuMs, treeCpuMs } from './accounting.js';
import { percentile } from './measure.js';

const LINE_LENGTHS = [10, 10000];
const ROUNDS = 3;
const SLOTS_FREED_PER_ROUND = 200;
const CREATORS = 32;

/** A step with one slot, a task in it and `length` more in line. */
async function fillStep(api, length) {
  const workflow = await addWorkflow(api, { Work: { wip_limit: 1 }, Out: {} });
  const occupant = await workflow.addTask('Work');
  let created = 0;
  const create = async () => {
    while (created++ < length) {
      await workflow.addTask('Work');
    }
  };
  await Promise.all(Array.from({ length: CREATORS }, create));
  return { workflow, length, occupant, latenciesMs: [], cpuMs: 0 };
}

function cpuMs(stack) {
  const postgres = childrenOf(stack.up.pid).find((child) => child.name === 'postgres');
  return treeCpuMs(postgres.pid) + ownCpuMs(stack.services('workflow-engine')[0].pid);
}

/** Each cycle frees the slot, waits for the next task to have it, and adds one to the line. */
async function runRound(stack, line) {
  const { api } = stack;
  const head = `SELECT id FROM tasks WHERE workflow_id = :'id' AND NOT admitted
    ORDER BY priority DESC, queued_at, id LIMIT ${SLOTS_FREED_PER_ROUND}`;
  const successors = await stack.rows(head, { id: line.workflow.id });
  const cpuBeforeMs = cpuMs(stack);
  for (let freed = 0; freed < SLOTS_FREED_PER_ROUND; freed++) {
    const successor = successors.shift();
    const startedMs = performance.now();
    await api.post(`/tasks/${line.occupant.id}/move`, { workflow_step_id: 'Out' });
    while ((await api.get(`/tasks/${successor.id}`)).state === 'queued') {
      assert.ok(performance.now() - startedMs < 10_000, 'the next in line must be admitted');
    }
    line.latenciesMs.push(performance.now() - startedMs);
    line.occupant = successor;
    successors.push(await line.workflow.addTask('Work'));
  }
  line.cpuMs += cpuMs(stack) - cpuBeforeMs;
}

const stack = await new Stack().start();
try {
  const lines = [];
  for (const length of LINE_LENGTHS) {
    lines.push(await fillStep(stack.api, length));
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const line of round % 2 === 0 ? lines : [...lines].reverse()) {
      await runRound(stack, line);
    }
  }
  const figures = lines.map((line) => ({
    queued: line.length,
    admitted_p50_ms: percentile(line.latenciesMs, 0.5),
    admitted_p99_ms: percentile(line.latenciesMs, 0.99),
    cpu_ms_per_cycle: line.cpuMs / line.latenciesMs.length,
  }));
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
  const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value);
  console.log(JSON.stringify({ machine, lines: figures }, rounded, 2));
} finally {
  await stack.close();
}
