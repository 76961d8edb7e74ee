// Tries each limit at the figure that docs/limits.md gives, and just over it.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { GitHub, Repository, freePorts, useStack } from '../support/index.js';
import { agentTrials, checkoutTrials, terminalTrials } from '../support/limits/agents.js';
import { traceTrials, workflowTrials } from '../support/limits/files.js';
import { QUEUE_CONSTANTS } from '../support/limits/queues.js';
import {
  configurationTrials,
  operationTrials,
  requestTrials,
  taskTrials,
} from '../support/limits/requests.js';
import { checkedConstants, documentedLimits, valueOfConstant } from '../support/limits/table.js';
import { ACCEPTED, usageOf } from '../support/limits/trial.js';

const MAX_REFUSAL_CPU_S = 1;
const MAX_PEAK_MIB = process.env.SLIPWAY_TEST_LONG_LIMITS ? 256 : 128;
const SANITIZER_SLOWDOWN = 20;

const github = await GitHub.start();
const settings = {
  ...github.settings,
  launcher_slots: 8,
  bus_listen: `127.0.0.1:${await freePorts()}`,
};
const stack = await useStack({ settings });
const scene = {
  api: stack.api,
  agent: await stack.addAgent({ profile: { idle_timeout_s: 0 } }),
  repository: await stack.addRepository(Repository.origin().url),
};
const trials = {
  ...requestTrials(scene),
  ...(await taskTrials(stack, scene)),
  ...configurationTrials(scene),
  ...(await operationTrials(scene)),
  ...workflowTrials(scene),
  ...traceTrials(stack),
  ...agentTrials(stack, scene),
  ...(await terminalTrials(stack, scene)),
  ...(await checkoutTrials(stack, scene)),
};
const limits = documentedLimits();

/** CPU time, which unlike the clock's does not grow on a busy machine. */
async function withinMeans(action) {
  const services = stack.services();
  const before = usageOf(services);
  const result = await action();
  const { cpuS, peakMib, sanitized } = usageOf(services);
  const allowedS = MAX_REFUSAL_CPU_S * (sanitized ? SANITIZER_SLOWDOWN : 1);
  assert.ok(cpuS - before.cpuS < allowedS, `it took ${cpuS - before.cpuS} s of CPU`);
  assert.ok(sanitized || peakMib < MAX_PEAK_MIB, `a service has held ${peakMib} MiB`);
  return result;
}

test('the page has the limits that the code has', () => {
  const known = [...Object.keys(trials), ...Object.keys(QUEUE_CONSTANTS)];
  assert.deepEqual(limits.map(({ name }) => name).sort(), known.sort());

  for (const { name, most } of limits.filter((limit) => limit.name in QUEUE_CONSTANTS)) {
    assert.equal(most, valueOfConstant(...QUEUE_CONSTANTS[name]), name);
  }
  const tried = Object.values(trials).map(({ constant }) => constant);
  const untried = [...checkedConstants()].filter((constant) => !tried.includes(constant));
  assert.deepEqual(untried, [], 'each needs a row in docs/limits.md, and a trial');
});

describe('a limit can be reached, and not passed', () => {
  for (const { name, most, signs } of limits.filter((limit) => limit.name in trials)) {
    const { attempt, long, margin = 0, scale = 1 } = trials[name];
    if (long && !process.env.SLIPWAY_TEST_LONG_LIMITS) {
      continue;
    }
    test(name, async () => {
      assert.equal(await attempt(most * scale - margin), ACCEPTED);

      const refusal = await withinMeans(() => attempt(most * scale + (margin || 1)));

      assert.notEqual(refusal, ACCEPTED);
      signs.forEach((sign) => assert.ok(refusal.includes(sign), `no ${sign} in ${refusal}`));
    });
  }
});

test('the costliest bodies are refused within the same means', async () => {
  const repeated = (start, piece, end) =>
    start + piece.repeat((2 ** 20 - start.length - end.length) / piece.length) + end;
  const costly = [
    ['/workflows', { name: 'w', steps: Array(24_999).fill({}) }],
    ['/workflows', repeated('{"name":"w","steps":[', '{},', '{}]}')],
    ['/workflows/import', repeated('{"workflows":[', '[],', '[]]}')],
    ['/workflows/import', repeated('workflows: [', 'a,', 'a]')],
    ['/workflows/import', repeated('', '[', '')],
    ['/workflows/import', repeated('', '- ', '')],
    ['/workflows/import', repeated('a: &a [x]\nb: [', '*a,', '*a]')],
  ];
  for (const [route, body] of costly) {
    const reply = await withinMeans(() => stack.api.request('POST', route, body));
    assert.ok([400, 413].includes(reply.status), reply.text);
  }
});
