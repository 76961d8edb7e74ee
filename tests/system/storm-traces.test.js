// Making traces and reading them, neither of which needs an instance.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { program, run, temporaryFolder } from '../support/index.js';
import { startMeddler } from '../support/meddler.js';
import { isolatedEnvironment } from '../support/paths.js';
import { WORK_AND_REVIEW, linesOf, traceOf } from '../support/storms.js';

const folder = temporaryFolder('traces');
const env = { ...isolatedEnvironment(folder), SLIPWAY_TOKEN: 'token' };
const storm = (args, input) => run(program('slipway'), ['storm', ...args], { env, input });

async function generate(...args) {
  const { status, stdout, output } = await storm(['generate', ...args], '');
  assert.equal(status, 0, output);
  return stdout;
}

const tasksOf = (trace) => linesOf(trace).flatMap((line) => line.task ?? []);

test('a seed gives one trace, and another seed another', async () => {
  const first = await generate('failure-wave', '--tasks', '50', '--seed', '7');

  assert.equal(await generate('failure-wave', '--tasks', '50', '--seed', '7'), first);
  const other = await generate('failure-wave', '--tasks', '50', '--seed', '8');
  assert.notDeepEqual(tasksOf(other), tasksOf(first));
});

test('arrivals come at once, at a steady rate, or at a rising one', async () => {
  const arrivals = async (...args) => tasksOf(await generate(...args)).map((task) => task.at_ms);

  assert.deepEqual(await arrivals('burst'), Array(1000).fill(0));
  const steady = await arrivals('steady', '--rate', '200');
  assert.ok(Math.abs(steady[999] - 5000) < 500 && Math.abs(steady[499] - 2500) < 350);
  const ramp = await arrivals('ramp', '--rate', '200');
  assert.ok(Math.abs(ramp[999] - 10_000) < 50 && Math.abs(ramp[249] - 5000) < 50);
});

test('a mistake in a command is named, and leaves no file', async () => {
  const file = path.join(folder, 'never.jsonl');
  const mistakes = [
    [['generate', 'bust', '--output', file], /Did you mean "burst"/],
    [
      ['generate', 'burst', '--tasks', '0', '--output', file],
      /--tasks takes a whole number from 1/,
    ],
    [['replay', file, '--speed', 'nan'], /--speed takes a number from 0.1/],
    [['replay', file, '--via', 'grpc'], /--via takes rest or mcp/],
  ];
  for (const [args, message] of mistakes) {
    const { status, stderr } = await storm(args, '');
    assert.match(stderr, message);
    assert.equal(status, 2);
  }
  assert.ok(!fs.existsSync(file));
});

test('a faulty trace is refused with its line, before anything is sent', async (t) => {
  const gateway = await startMeddler(t, undefined, () => ({ status: 500 }));
  const withTask = (task) => traceOf(WORK_AND_REVIEW, { task: { at_ms: 5 } }, { task });
  const withAction = (action) => withTask({ at_ms: 5, actions: [{ at_ms: 5, ...action }] });
  const loop = [{ auto_start: true }, { auto_start: true, turn_complete_step_number: 1 }];
  const faults = [
    ['{"task": {}}\n', 1, /a trace begins with/],
    ['\n{"trace": {"version": 2, "new": 1}}\n', 2, /has version 2/],
    [Buffer.from(`\uFEFF${traceOf()}`, 'utf16le'), 1, /UTF-16/],
    [`${withTask({ at_ms: 5 })}{"task": {"at_`, 5, /not JSON/],
    [`${traceOf()}\0\n`, 2, /not JSON/],
    [`${traceOf()}{"task": {"at_ms": 5\0}}\n`, 2, /not JSON: unexpected NUL/],
    [`${traceOf()}[]\n`, 2, /one of trace, workflow, repository or task/],
    [traceOf() + traceOf(), 2, /a second trace/],
    [traceOf() + ' '.repeat(2 << 20), 2, /1 MiB in a line/],
    [traceOf({ workflow: { steps: loop } }), 2, /in step 2, .* could never end/],
    [traceOf({ workflow: { steps: [] } }), 2, /1 to 64 steps/],
    [withTask({ at_ms: 4 }), 4, /before the previous task's 5/],
    [withTask({ at_ms: 5, turn: [] }), 4, /no field "turn"/],
    [withTask({ at_ms: 5, workflow_number: 2 }), 4, /no earlier line defines workflow 2/],
    [withTask({ at_ms: 5, repository_number: 1 }), 4, /no earlier line defines repository 1/],
    [withTask({ at_ms: 5, step_number: 3 }), 4, /step_number/],
    [withTask({ at_ms: 5, turns: [{ duration_ms: -1 }] }), 4, /in turn 1, duration_ms/],
    [withTask({ at_ms: 5, turns: [{ end: 'boom' }] }), 4, /one of completed, cancelled/],
    [withTask({ at_ms: 5, turns: Array(1001).fill({}) }), 4, /at most 1000 turns/],
    [withAction({}), 4, /in action 1, kind is required/],
    [withAction({ kind: 'move', step_number: 9 }), 4, /in action 1, step_number/],
    [withAction({ kind: 'move', step_number: 2, repeats: 1 }), 4, /repeats is for a message/],
  ];
  for (const [input, line, detail] of faults) {
    const result = await storm(['replay', '-', '--json', '--gateway', gateway.url], input);
    const problem = JSON.parse(result.stdout);
    assert.match(problem.detail, detail);
    assert.deepEqual(
      [problem.code, problem.line_number, result.status],
      ['invalid_trace', line, 2],
    );
  }
  assert.match((await storm(['replay', '-', '--gateway', gateway.url], '')).stderr, /no tasks/);
  assert.deepEqual(gateway.routes, []);
});
