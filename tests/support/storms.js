// Traces for tests, and what their replays report.
import assert from 'node:assert/strict';

export const NO_FAULTS = {
  lost: 0,
  doubled: 0,
  wrong_step: 0,
  wrong_branch: 0,
  wip_overrun: 0,
  stuck: 0,
  refused: 0,
  failed: 0,
};

/** Work, and then review, from which a message goes back. */
export const WORK_AND_REVIEW = {
  workflow: {
    steps: [{ auto_start: true, turn_complete_step_number: 2 }, { turn_start_step_number: 1 }],
  },
};

export const traceOf = (...lines) =>
  [{ trace: { version: 1 } }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join('');

export const linesOf = (trace) => trace.trim().split('\n').map(JSON.parse);

/** The report of a finished `storm replay --json`, with its exit `status`. */
export function reportOf({ status, stdout, output }) {
  assert.match(stdout, /"verdict"/, output);
  return { ...JSON.parse(stdout), status };
}

export function assertPassed(report) {
  const { verdict, status, faults, findings } = report;
  assert.deepEqual(
    { verdict, status, faults, findings },
    { verdict: 'passed', status: 0, faults: NO_FAULTS, findings: [] },
  );
}
