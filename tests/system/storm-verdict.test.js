// Each fault is planted between the driver and Slipway, which then really does the wrong thing.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { program, run, useStack, waitFor } from '../support/index.js';
import { startMeddler } from '../support/meddler.js';
import { NO_FAULTS, WORK_AND_REVIEW, assertPassed, reportOf, traceOf } from '../support/storms.js';

const stack = await useStack({ settings: { launcher_slots: 64 } });

const STARTED = { task: { start: 'now' } };
const WITH_MESSAGE = { task: { start: 'now', actions: [{ kind: 'message' }] } };
// These replays end only when the driver gives up.
const IMPATIENT = ['--patience-s', '3'];

async function replay(t, trace, meddle, flags = []) {
  const { url } = await startMeddler(t, stack.url, meddle);
  const args = ['storm', 'replay', '-', '--json', '--gateway', url, ...flags];
  return reportOf(await stack.cli(args, { input: trace, env: { SLIPWAY_TOKEN: stack.token } }));
}

function assertFound(report, kind, line, detail) {
  assert.deepEqual(report.faults, { ...NO_FAULTS, [kind]: 1 }, JSON.stringify(report.findings));
  assert.deepEqual([report.verdict, report.status], ['failed', 1]);
  assert.equal(report.findings[0].line_number, line);
  assert.match(report.findings[0].detail, detail);
}

const creates = ({ route, body }, title) => route === 'POST /tasks' && body.title === title;
const isMessage = ({ route }) => route === 'POST /tasks/ID/messages';

describe('the verdict', { concurrency: 8 }, () => {
  test('fails when a prompt is delivered twice', async (t) => {
    const report = await replay(
      t,
      traceOf(WORK_AND_REVIEW, STARTED, WITH_MESSAGE),
      async (call) => {
        if (isMessage(call)) {
          await call.send({ text: call.body.text });
        }
      },
    );

    assertFound(report, 'doubled', 4, /its agent got message 1 once more/);
    assert.equal(report.outcomes.launches, 4);
  });

  test('fails when a process that Slipway knows nothing of gets a prompt too', async (t) => {
    let creation;
    const runOrphan = () => {
      const requests = [
        ['session/new', { cwd: stack.home }],
        ['session/prompt', { prompt: [{ text: creation.description }] }],
      ];
      const lines = requests.map(([method, params], id) => JSON.stringify({ id, method, params }));
      const folder = path.join(stack.dataDir, 'launchers/1/storms', creation.workspace_id);
      const options = { env: { SLIPWAY_STORM_FOLDER: folder }, input: `${lines.join('\n')}\n` };
      return run(program('slipway-storm-agent'), [], options);
    };
    const report = await replay(t, traceOf(WORK_AND_REVIEW, WITH_MESSAGE), async (call) => {
      creation = creates(call, 'task-1') ? call.body : creation;
      if (isMessage(call)) {
        await runOrphan();
      }
    });

    assertFound(report, 'doubled', 3, /its agent got the description once more/);
  });

  test('fails when a repeated creation makes a second task', async (t) => {
    const trace = traceOf(WORK_AND_REVIEW, { task: { start: 'now', repeats: 1 } });
    const report = await replay(t, trace, (call) => void delete call.body.external_id);

    assertFound(report, 'doubled', 3, /also made task|got the description once more/);
  });

  test('fails when an acknowledged task is lost', async (t) => {
    const acknowledged = { id: randomUUID(), title: 'task-2', revision: 1, state: 'starting' };
    const meddle = (call) => creates(call, 'task-2') && { status: 201, body: acknowledged };
    const report = await replay(t, traceOf(WORK_AND_REVIEW, STARTED, STARTED), meddle, IMPATIENT);

    assertFound(report, 'lost', 4, /there is no such task/);
  });

  test('fails when an acknowledged message reaches no agent', async (t) => {
    const meddle = (call) => isMessage(call) && { status: 201, body: { id: randomUUID() } };
    const report = await replay(t, traceOf(WORK_AND_REVIEW, WITH_MESSAGE), meddle, IMPATIENT);

    assertFound(report, 'lost', 3, /agents got 1 of its 2 prompts/);
  });

  test('fails when a step takes one task more than its limit', async (t) => {
    const steps = [{ auto_start: true, wip_limit: 2, turn_complete_step_number: 2 }, {}];
    const held = { task: { start: 'auto', turns: [{ end: 'cancelled' }] } };
    let cancels = 0;
    const report = await replay(
      t,
      traceOf({ workflow: { steps } }, held, held, held),
      async (call) => {
        if (call.route === 'POST /workflows') {
          call.body.steps[0].wip_limit = 3;
        } else if (call.route === 'POST /tasks/ID/cancel') {
          cancels++;
          await waitFor('all three turns to have begun', () => cancels === 3);
        }
      },
    );

    assert.deepEqual({ ...report.faults, wip_overrun: 0 }, NO_FAULTS);
    assert.match(report.findings[0].detail, /3 agents worked at once in step 1, whose limit is 2/);
    assert.equal(report.status, 1);
  });

  test('fails when a prompt is given in another step, though the task ends well', async (t) => {
    const report = await replay(t, traceOf(WORK_AND_REVIEW, WITH_MESSAGE), (call) => {
      if (call.route === 'POST /workflows') {
        delete call.body.steps[1].on_turn_start;
      }
    });

    assertFound(report, 'wrong_step', 3, /got message 1 in step 2, not 1/);
  });

  test('fails when a checkout is of another branch', async (t) => {
    const task = { start: 'now', repository_number: 1, branch_number: 2 };
    const trace = traceOf(WORK_AND_REVIEW, { repository: { files: 3 } }, { task }, { task });
    const report = await replay(t, trace, (call) => {
      if (creates(call, 'task-1')) {
        call.body.repositories[0].base_branch = 'base-3';
      }
    });

    assertFound(
      report,
      'wrong_branch',
      4,
      /repository-1\/base-3, not those of repository-1\/base-2/,
    );
  });

  test('fails when a turn never ends', async (t) => {
    const trace = traceOf(WORK_AND_REVIEW, {
      task: { start: 'now', turns: [{ end: 'cancelled' }] },
    });
    const meddle = ({ route }) => route === 'POST /tasks/ID/cancel' && { status: 200, body: {} };
    const report = await replay(t, trace, meddle, IMPATIENT);

    assertFound(report, 'stuck', 3, /stays running; its agents began 1 of 1 turns and ended 0/);
  });

  test('fails on a failure that the trace lacks, unless it is allowed', async (t) => {
    const task = { start: 'now', repository_number: 1 };
    const trace = traceOf(WORK_AND_REVIEW, { repository: { files: 1 } }, { task });
    const meddle = (call) => {
      if (creates(call, 'task-1')) {
        call.body.repositories[0].base_branch = 'nowhere';
      }
    };

    assertFound(await replay(t, trace, meddle), 'failed', 4, /the cause branch_not_found/);
    assert.equal((await replay(t, trace, meddle, ['--max-failed', '1'])).verdict, 'passed');
  });

  /** Does something to the first task, once it is at rest, just before the second is created. */
  function afterRest(change) {
    return async (call) => {
      if (creates(call, 'task-2')) {
        const { workspace_id: workspace } = call.body;
        const isAtRest = ({ title, state }) => title === 'task-1' && /waiting|failed/.test(state);
        const find = async () =>
          (await stack.api.get(`/tasks?workspace_id=${workspace}`)).tasks.find(isAtRest);
        await change(await waitFor('the first task to rest', find));
      }
    };
  }

  test('fails when a task leaves the step in which it came to rest', async (t) => {
    const steps = [...WORK_AND_REVIEW.workflow.steps, {}];
    const move = ({ id }) => stack.api.post(`/tasks/${id}/move`, { workflow_step_id: 'step-3' });
    const failing = { task: { start: 'now', turns: [{ end: 'agent_exited' }] } };
    for (const first of [STARTED, failing]) {
      const trace = traceOf({ workflow: { steps } }, first, { task: { at_ms: 500 } });
      const { faults, findings } = await replay(t, trace, afterRest(move));

      assert.equal(faults.wrong_step, 1);
      assert.match(findings[0].detail, /came to rest in step 3/);
    }
  });

  test('fails when an acknowledged archiving is lost', async (t) => {
    const trace = traceOf(WORK_AND_REVIEW, { task: { actions: [{ kind: 'archive' }] } });
    const meddle = ({ route }) => route === 'POST /tasks/ID/archive' && { status: 200, body: {} };

    assertFound(await replay(t, trace, meddle), 'lost', 3, /is not archived/);
  });

  test('fails when a task goes back to before a write that was acknowledged', async (t) => {
    const report = await replay(t, traceOf(WORK_AND_REVIEW, { task: {} }), async (call) => {
      if (creates(call, 'task-1')) {
        return { status: 201, body: { ...(await call.send(call.body)), revision: 9 } };
      }
    });

    assertFound(report, 'lost', 3, /at revision 9, and has gone back/);
  });

  test('fails when a turn is cancelled unasked, in a step that it would not leave', async (t) => {
    const task = { start: 'now', turns: [{ duration_ms: 600_000 }] };
    const report = await replay(
      t,
      traceOf({ workflow: { steps: [{}] } }, { task }),
      async (call) => {
        if (creates(call, 'task-1')) {
          const { id } = await call.send(call.body);
          await stack.api.waitForMessage(id, { kind: 'agent' });
          await stack.api.post(`/tasks/${id}/cancel`);
        }
      },
    );

    assertFound(report, 'failed', 3, /its turn was cancelled/);
  });

  test('sees the failures of a task in a terminal step', async (t) => {
    const task = { start: 'now', turns: [{ end: 'rate_limited' }], actions: [{ kind: 'recover' }] };
    const report = await replay(
      t,
      traceOf({ workflow: { steps: [{ completes: true }] } }, { task }),
    );

    assertPassed(report);
    assert.deepEqual([report.outcomes.failures, report.outcomes.launches], [1, 2]);
  });

  test('is inconclusive when a launcher may have gone unnoticed', async (t) => {
    let begun = false;
    const meddle = (call) => {
      begun ||= creates(call, 'task-1');
      return begun && call.route === 'GET /storms/launchers' && { status: 500 };
    };
    const report = await replay(t, traceOf(WORK_AND_REVIEW, STARTED), meddle, IMPATIENT);

    assert.equal(report.verdict, 'inconclusive');
    assert.match(report.notes[0], /The launchers could not be listed/);
  });

  test('is reached, and the workspace removed, when a gateway is lost for good', async (t) => {
    let lost = false;
    let pages = 0;
    const dying = await startMeddler(t, stack.url, () => lost && Promise.reject(new Error('lost')));
    const living = await startMeddler(t, stack.url, ({ route }) => {
      lost ||= route === 'GET /storms/ID/journal';
      // As if the other one's turn came between any two pages of a list.
      return lost && route === 'GET /tasks' && pages++ % 2 === 1 && { status: 502 };
    });
    const args = [
      'storm',
      'replay',
      '-',
      '--json',
      '--gateway',
      dying.url,
      '--gateway',
      living.url,
    ];
    const options = {
      input: traceOf(WORK_AND_REVIEW, STARTED),
      env: { SLIPWAY_TOKEN: stack.token },
    };

    const report = reportOf(await stack.cli(args, options));

    assertPassed(report);
    assert.equal((await stack.api.request('GET', `/workspaces/${report.workspace}`)).status, 404);
  });

  test('waits for a final listing that is slower than its patience', async (t) => {
    let pages = 0;
    const meddle = ({ route }) => route === 'GET /tasks' && pages++ === 0 && sleep(3500);

    assertPassed(await replay(t, traceOf(WORK_AND_REVIEW, { task: {} }), meddle, IMPATIENT));
  });

  test('is inconclusive when a journal cannot be read', async (t) => {
    let begun = false;
    const meddle = (call) => {
      begun ||= creates(call, 'task-1');
      return begun && call.route === 'GET /storms/ID/journal' && { status: 503 };
    };
    const report = await replay(t, traceOf(WORK_AND_REVIEW, STARTED), meddle, IMPATIENT);

    assert.deepEqual(
      [report.verdict, report.status, report.faults],
      ['inconclusive', 1, NO_FAULTS],
    );
    assert.match(report.notes[0], /journal of launcher .* could not be read/);
  });

  test('counts a wait after 429 as latency, and holds up no other arrival', async (t) => {
    const order = [];
    const trace = traceOf(WORK_AND_REVIEW, STARTED, { task: { at_ms: 50, start: 'now' } });
    const report = await replay(t, trace, (call) => {
      const isOurs = creates(call, 'task-1') || creates(call, 'task-2');
      if (isOurs && order.push(call.body.title) === 1) {
        const body = { status: 429, code: 'too_many_requests' };
        return { status: 429, body, headers: { 'retry-after': '2' } };
      }
    });

    assertPassed(report);
    assert.deepEqual(order, ['task-1', 'task-2', 'task-1']);
    assert.equal(report.driver.throttled, 1);
    assert.ok(report.phases.find(({ name }) => name === 'launch').max_ms >= 2000);
  });

  test('finds nothing when every first answer is lost on its way back', async (t) => {
    const seen = new Set();
    const actions = [{ kind: 'recover' }, { kind: 'message' }, { kind: 'move', step_number: 1 }];
    const task = { start: 'now', turns: [{ end: 'agent_exited' }], actions };
    const report = await replay(t, traceOf(WORK_AND_REVIEW, { task }), async (call) => {
      const isOurs = creates(call, 'task-1') || call.route.startsWith('POST /tasks/ID/');
      if (isOurs && !seen.has(call.route)) {
        seen.add(call.route);
        await call.send(call.body);
        return { status: 502 };
      }
    });

    assertPassed(report);
    assert.deepEqual([report.driver.unanswered, report.outcomes.launches], [4, 4]);
  });
});
