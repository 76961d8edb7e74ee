// Launches under a seeded schedule of faults. By itself it runs one round; tests/faults/run goes on
// for SLIPWAY_FAULT_LAUNCHES.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { PATIENCE_MS, waitFor } from '../support/wait.js';
import { peakLoads, violations } from './checker.js';
import { ServerPair, urlOf } from './database.js';
import { Deployment } from './deployment.js';
import { BUSY_TASKS, gatherEvidence, livingAgents } from './evidence.js';
import { Random } from './random.js';
import { LEASE_MS, Schedule } from './schedule.js';
import { Workload } from './workload.js';

const SEED = process.env.SLIPWAY_FAULT_SEED ?? '1';
const LAUNCHES = Number(process.env.SLIPWAY_FAULT_LAUNCHES ?? 0);
// Longer than the lease, so that such a turn is still running when its launcher's runs out.
const LONG_TURN_MS = LEASE_MS + 4000;
const MOST_SHOWN = 20;
// Scaled down with the lease, which is a fifth of the default.
const TIMEOUTS = '?connect_timeout=2&tcp_user_timeout=3000&keepalives_idle=1&keepalives_interval=1';

function countsOf(names) {
  const counts = {};
  names.forEach((name) => (counts[name] = (counts[name] ?? 0) + 1));
  const parts = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
  return parts.join(', ');
}

function timeline(faults) {
  const time = (us) => new Date(us / 1000).toISOString().slice(11, -1);
  return faults.map((one) => `${time(one.fromUs)} ${time(one.untilUs)} ${one.target}: ${one.kind}`);
}

/** What has not settled in time is left for the checker to name. */
async function settle(server) {
  const isQuiet = async () =>
    livingAgents().length === 0 && (await server.rows(`${BUSY_TASKS} LIMIT 1`)).length === 0;
  await waitFor('every launch to settle', isQuiet, { timeoutMs: 3 * PATIENCE_MS }).catch(() => {});
}

async function launchUnderFaults(deployment, workload, schedule) {
  let stage = 'faults';
  const inflict = async () => {
    do {
      await schedule.runRound();
    } while (workload.launches < LAUNCHES);
  };
  const faults = inflict().finally(() => (stage = 'settling'));
  const launches = workload.launchUntil(() => stage !== 'faults');
  const settled = Promise.all([faults, launches]).then(() => settle(deployment.database.primary));
  await Promise.all([
    settled.finally(() => (stage = 'over')),
    workload.archiveFailuresUntil(() => stage === 'over'),
  ]);
}

let evidence;

test(`the guarantees hold under the faults of seed ${SEED}`, async (t) => {
  const database = await ServerPair.start();
  const deployment = await Deployment.start(t, database, {
    replicas: 3,
    settings: {
      database_url: urlOf(database.addresses, TIMEOUTS),
      lease_s: LEASE_MS / 1000,
      launcher_slots: 64,
    },
  });
  const workload = new Workload(deployment.gateways, new Random(SEED, 'launches'), {
    launchesPerSecond: 60,
    longTurnMs: LONG_TURN_MS,
    longTurnOdds: 50,
  });
  const schedule = new Schedule(deployment, new Random(SEED, 'faults'));
  await workload.prepare();

  await launchUnderFaults(deployment, workload, schedule);

  evidence = await gatherEvidence(database.primary, workload, schedule.faults);
  const { faults, failures, prompts } = evidence;
  const longOutages = faults.filter((one) => one.target === 'database' && one.explainsFailures);
  t.diagnostic(`${workload.launches} launches, ${prompts.length} prompts`);
  t.diagnostic(`${faults.length} faults: ${countsOf(faults.map(({ kind }) => kind))}`);
  t.diagnostic(`outages too long for the lease: ${longOutages.length}`);
  t.diagnostic(`failures: ${countsOf(failures.map(({ cause }) => cause))}`);
  const found = violations(evidence);
  const report = [`${found.length} violations`, ...found.slice(0, MOST_SHOWN), ...timeline(faults)];
  assert.ok(found.length === 0, report.join('\n'));
  assert.ok(failures.length > 0, 'no fault met a running turn');
  assert.ok(
    peakLoads(evidence).some(({ peak, limit }) => peak === limit),
    'no step ever filled up',
  );
});

const firstArrival = ({ journal, failures }) =>
  journal.find(
    ({ event, taskId }) => event === 'prompt' && !failures.some((one) => one.taskId === taskId),
  );
const without = (rows, taskId) => rows.filter((row) => row.taskId !== taskId);

const FORGERIES = {
  'repeated prompt': ({ journal }, arrival) => ({ journal: [...journal, arrival] }),
  'lost prompt': ({ journal }, { taskId }) => ({ journal: without(journal, taskId) }),
  'wrong output': ({ answers }, { taskId }) => ({ answers: without(answers, taskId) }),
  'lost write': ({ tasks }, { taskId }) => ({ tasks: tasks.filter(({ id }) => id !== taskId) }),
  'unexplained failure': () => ({ faults: [] }),
  'two executions': ({ journal }, arrival) => ({
    journal: [...journal, { ...arrival, event: 'overlap' }],
  }),
  survivor: ({ failures }, { taskId, atUs }) => ({
    failures: [...failures, { taskId, cause: 'launcher_lost', atUs: atUs + 1 }],
  }),
  'WIP overrun': ({ history }) => ({ history: history.filter(({ kind }) => kind !== 'admitted') }),
  stuck: ({ tasks }) => ({ tasks: tasks.map((task) => ({ ...task, step: 'In Progress' })) }),
  orphan: () => ({ agents: ['99'] }),
};

test('the checker finds each kind of violation when it is forged into that evidence', () => {
  for (const [kind, forge] of Object.entries(FORGERIES)) {
    const found = violations({ ...evidence, ...forge(evidence, firstArrival(evidence)) });
    assert.ok(
      found.some((violation) => violation.startsWith(`${kind}:`)),
      kind,
    );
  }
});
