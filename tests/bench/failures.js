// The program behind `tests/bench/run failures`: how soon a failure shows, alone and in a storm.
import assert from 'node:assert/strict';
import os from 'node:os';
import { parseArgs } from 'node:util';

import { InstantAgent } from '../support/instant-agent.js';
import { Stack } from '../support/stack.js';
import { Load } from './load.js';
import { percentile } from './measure.js';
import { connect } from './postgres.js';

const DEFAULTS = { launches: 10000, probes: 300, concurrency: 96 };
const USAGE = `Usage: tests/bench/run failures [--launches N] [--probes N] [--concurrency N]`;

const COUNT_PROJECTED = `SELECT count(*) FROM error_summaries WHERE active IS NOT NULL`;
const LAST_FAILURE_MS = `SELECT 1000 * extract(epoch FROM max(occurred_at)) FROM failure_states`;

const nowMs = () => performance.timeOrigin + performance.now();

function readSettings() {
  const options = Object.fromEntries(
    Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }]),
  );
  const given = Object.entries({ ...DEFAULTS, ...parseArgs({ options }).values });
  for (const [name, value] of given) {
    if (!Number.isInteger(Number(value)) || Number(value) < 1) {
      throw new Error(`--${name} must be a positive integer`);
    }
  }
  return Object.fromEntries(given.map(([name, value]) => [name, Number(value)]));
}

/** Starts a task that a client is watching. Returns when that began, and when the failure showed. */
async function watchOneFail(api) {
  const { id } = await api.post('/tasks', { description: 'Fail at once.' });
  const stream = await api.events({ task_id: id });
  await stream.waitFor({ data: { state: 'created' } });
  const startedMs = nowMs();
  await api.post(`/tasks/${id}/start`);
  const failure = { state: 'failed', status_summary: { active_error: { cause: 'agent_error' } } };
  const { arrivedMs } = await stream.waitFor({ data: failure });
  stream.close();
  return { startedMs, arrivedMs };
}

async function measureLatency(api, agent, probes) {
  const watched = [];
  while (watched.length < probes) {
    watched.push(await watchOneFail(api));
  }
  const failedMs = agent.prompts().map(({ timeNs }) => Number(timeNs / 1000n) / 1000);
  assert.equal(failedMs.length, probes, 'the agents must log one prompt per task');
  const fromFailure = watched.map(({ arrivedMs }, i) => arrivedMs - failedMs[i]);
  const fromStart = watched.map(({ arrivedMs, startedMs }) => arrivedMs - startedMs);
  return {
    shown_p50_ms: percentile(fromFailure, 0.5),
    shown_p99_ms: percentile(fromFailure, 0.99),
    start_to_shown_p99_ms: percentile(fromStart, 0.99),
  };
}

async function measureStorm(stack, token, agent, { launches, probes }) {
  const database = connect(stack.databaseUrl);
  const endpoint = {
    port: stack.port,
    path: '/api/v1/tasks',
    headers: { authorization: `Bearer ${token}` },
    body: (description) => ({ description, start_agent: true }),
  };
  const countFinished = async () => Number(await database.ask(COUNT_PROJECTED));
  try {
    const load = new Load({ endpoint, countFinished }, agent);
    load.posted = probes;
    const seconds = await load.storm(launches);
    const projectedMs = nowMs();
    const lastFailureMs = Number(await database.ask(LAST_FAILURE_MS));
    const { total } = await stack.api.get('/tasks?state=failed&has_error=true&limit=1');
    assert.equal(total, probes + launches, 'every task must have failed');
    assert.equal(agent.prompts().length, total, 'no failed prompt may be sent again');
    return {
      failures_per_s: launches / seconds,
      last_to_all_projected_ms: projectedMs - lastFailureMs,
    };
  } finally {
    database.close();
  }
}

let settings;
try {
  settings = readSettings();
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exit(2);
}

const stack = await new Stack({ settings: { launcher_slots: settings.concurrency } }).start();
try {
  const agent = new InstantAgent({ logsText: false, fails: true });
  const profile = { name: 'failing', command: agent.command, env: agent.env };
  const { id } = await stack.api.post('/agent-profiles', profile);
  await stack.api.patch('/workspaces/default', { default_agent_profile_id: id });
  const member = await stack.api.asRole('member');
  const figures = {
    ...(await measureLatency(member, agent, settings.probes)),
    ...(await measureStorm(stack, member.token, agent, settings)),
  };
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
  const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(1)) : value);
  console.log(JSON.stringify({ machine, settings, ...figures }, rounded, 2));
} finally {
  await stack.close();
}
