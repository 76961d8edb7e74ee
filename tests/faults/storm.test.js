// A storm against launchers on other hosts, whose clocks are days apart.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { program, run, temporaryFolder, waitFor } from '../support/index.js';
import { isolatedEnvironment } from '../support/paths.js';
import { assertPassed, reportOf, traceOf } from '../support/storms.js';
import { Server } from './database.js';
import { Deployment } from './deployment.js';

const DAY_S = 86_400;

const server = await Server.create();
await server.initialise();
const settings = { launcher_slots: 3 };
const deployment = await Deployment.start({ after }, server, { replicas: 2, settings });
const { api } = deployment;

for (const [index, launcher] of deployment.replicas('launcher').entries()) {
  await launcher.stop('SIGINT');
  const enter = launcher.host.enter.bind(launcher.host);
  const clock = ['unshare', '--time', `--monotonic=${(index + 1) * DAY_S}`];
  launcher.host.enter = (command) => enter([...clock, ...command]);
  launcher.start();
  await launcher.runs.at(-1).waitForOutput(/registered as launcher/);
}

const env = { ...isolatedEnvironment(temporaryFolder('driver')), SLIPWAY_TOKEN: api.token };
const storm = (args, input = '') =>
  run(program('slipway'), ['storm', ...args], { env: { ...env, SLIPWAY_URL: api.url }, input });
const gateways = deployment.gateways.flatMap(({ url }) => ['--gateway', url]);
const replay = async (trace, ...flags) =>
  reportOf(await storm(['replay', '-', '--json', ...gateways, ...flags], trace));

test('a recorded storm has the same outcomes at 1× and 10×', async () => {
  const steps = [
    { auto_start: true, wip_limit: 4, turn_complete_step_number: 2 },
    { turn_start_step_number: 1 },
  ];
  const turn = { duration_ms: 100, output_bytes: 3000 };
  const kinds = [
    { turns: [turn], repository_number: 1, branch_number: 3 },
    { turns: [{ ...turn, end: 'rate_limited' }, turn], actions: [{ at_ms: 600, kind: 'recover' }] },
    { turns: [turn, { ...turn, end: 'cancelled' }], actions: [{ at_ms: 600, kind: 'message' }] },
  ];
  const tasks = Array.from({ length: 15 }, (_, i) => ({
    task: { at_ms: 40 * i, start: 'now', ...kinds[i % 3] },
  }));
  const original = await replay(
    traceOf({ workflow: { steps } }, { repository: { files: 5 } }, ...tasks),
    '--keep',
  );
  assertPassed(original);
  const { stdout: recorded } = await storm(['record', '--workspace', original.workspace]);

  for (const flags of [[], ['--speed', '10', '--via', 'mcp']]) {
    const report = await replay(recorded, ...flags);

    assertPassed(report);
    // The recording also has the idle task by which the first replay showed that it was alive.
    assert.deepEqual(report.outcomes, { ...original.outcomes, tasks: 16, finished_tasks: 16 });
    assert.equal(report.launchers, 2);
    const launch = report.phases.find(({ name }) => name === 'launch');
    assert.ok(launch.p50_ms > 0 && launch.max_ms <= report.duration_s * 1000, 'clocks were mixed');
  }
});

test('an overrun is seen although no one launcher has more agents than the limit', async () => {
  const steps = [{ auto_start: true, wip_limit: 3, turn_complete_step_number: 2 }, {}];
  const task = { at_ms: 0, start: 'auto', turns: [{ duration_ms: 3000 }] };
  const known = (await api.list('/workspaces', 'workspaces')).map(({ id }) => id);
  const replaying = replay(traceOf({ workflow: { steps } }, ...Array(4).fill({ task })));
  const queued = await waitFor('a task to wait for its step', async () => {
    const fresh = (await api.list('/workspaces', 'workspaces')).find(
      ({ id }) => !known.includes(id),
    );
    return (
      fresh && (await api.get(`/tasks?workspace_id=${fresh.id}&waiting_for=wip_slot`)).tasks[0]
    );
  });

  await api.patch(`/workflows/${queued.workflow_id}/steps/${queued.workflow_step_id}`, {
    wip_limit: 4,
  });

  const report = await replaying;
  assert.deepEqual([report.verdict, report.findings[0].kind], ['failed', 'wip_overrun']);
});
