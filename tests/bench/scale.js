// The program behind `tests/bench/run scale`: what replicas cost, and what a storm costs others.
import assert from 'node:assert/strict';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { childrenOf } from '../support/processes.js';
import { Stack } from '../support/stack.js';
import { waitFor } from '../support/wait.js';
import { sum, treeCpuMs } from './accounting.js';
import { Load } from './load.js';
import { percentile } from './measure.js';
import { connect } from './postgres.js';

const REPLICAS = 3;
const SLOTS = 96;
const DEFAULTS = { launches: 8000, backlog: 10000, rounds: 3 };
// Long enough that a backlog lasts through the measurement.
const BACKLOG_TURN_MS = 200;
const QUIET_PROBES = 20;
// PostgreSQL publishes its counters about once a second.
const COUNTERS_DELAY_MS = 1500;

const nowMs = () => performance.timeOrigin + performance.now();
const promptTimeMs = ({ timeNs }) => Number(timeNs / 1000n) / 1000;

/** Gives `measure` a stack, an agent, and a Load that launches it through every gateway. */
async function withStack({ replicas, delayMs }, measure) {
  const stack = await new Stack({
    replicas,
    settings: { launcher_slots: SLOTS / replicas },
  }).start();
  const database = connect(stack.databaseUrl);
  try {
    const agent = await stack.addInstantAgent({ logsText: false, delayMs });
    const { token } = await stack.api.asRole('member');
    const ask = async (statement) => Number(await database.ask(statement));
    const endpoint = {
      ports: stack.gateways.map((_, replica) => stack.port + replica),
      port: stack.port,
      path: '/api/v1/tasks',
      headers: { authorization: `Bearer ${token}` },
      body: (description) => ({ description, agent_profile_id: agent.id, start_agent: true }),
    };
    const countFinished = () =>
      ask(`SELECT count(*) FROM tasks WHERE launcher_epoch = 0 AND waiting_for = 'input'`);
    return await measure({ stack, agent, ask, load: new Load({ endpoint, countFinished }, agent) });
  } finally {
    database.close();
    await stack.close();
  }
}

function cpuMsByProgram(stack) {
  const spent = {};
  for (const { name, pid } of childrenOf(stack.up.pid)) {
    const key = name.replace('slipway-', '').replace('launcher', 'launcher and agents');
    spent[key] = (spent[key] ?? 0) + treeCpuMs(pid);
  }
  return spent;
}

async function readCounters(ask) {
  await sleep(COUNTERS_DELAY_MS);
  const statistic = (name) =>
    ask(`SELECT ${name} FROM pg_stat_database WHERE datname = current_database()`);
  return { commits: await statistic('xact_commit'), conflicts: await statistic('xact_rollback') };
}

function measureCost(replicas, { launches }) {
  return withStack({ replicas }, async ({ stack, agent, ask, load }) => {
    await load.storm(Math.ceil(launches / 4));
    const counted = await readCounters(ask);
    const before = cpuMsByProgram(stack);
    const seconds = await load.storm(launches);
    const spent = Object.entries(cpuMsByProgram(stack)).map(([name, ms]) => [
      name,
      (ms - before[name]) / launches,
    ]);
    const { commits, conflicts } = await readCounters(ask);
    assert.equal(agent.prompts().length, load.posted, 'the agents must log one prompt per task');
    return {
      replicas,
      launches_per_s: launches / seconds,
      cpu_ms_per_launch: sum(spent.map(([, ms]) => ms)),
      cpu_ms_split: Object.fromEntries(spent),
      commits_per_launch: (commits - counted.commits) / launches,
      conflicts: conflicts - counted.conflicts,
    };
  });
}

/** Each probe is timed from its POST until its prompt has reached its agent. */
async function probeQuietWorkspace(stack, isBacklogged) {
  const workspace = await stack.api.post('/workspaces', { name: 'quiet' });
  const guest = await stack.addInstantAgent({ profile: { workspace_id: workspace.id } });
  const member = await stack.api.asRole('member', workspace.id);
  await waitFor('a backlog', isBacklogged);
  const waitsMs = [];
  while (waitsMs.length < QUIET_PROBES && (await isBacklogged())) {
    const sentMs = nowMs();
    await member.post('/tasks', { description: 'quiet', start_agent: true });
    const prompt = await waitFor('the quiet launch', () => guest.prompts()[waitsMs.length]);
    waitsMs.push(promptTimeMs(prompt) - sentMs);
  }
  return { probes: waitsMs.length, p50_ms: percentile(waitsMs, 0.5), max_ms: Math.max(...waitsMs) };
}

/**
 * The engines share the line evenly, so its oldest tasks include some of the killed one's. The time
 * runs until all that were among the next to start have started.
 */
async function killEngine(stack, ask) {
  const waiting = 'FROM tasks WHERE queued_at IS NOT NULL AND admitted';
  const killedMs = nowMs();
  stack.signal('workflow-engine', 'SIGKILL');
  const lastOfNextUs = await ask(`SELECT (extract(epoch FROM max(queued_at)) * 1e6)::bigint
    FROM (SELECT queued_at ${waiting} ORDER BY queued_at LIMIT ${SLOTS}) next`);
  assert.ok(lastOfNextUs, 'the backlog must outlast the probes: raise --backlog');
  const left = `SELECT count(*) ${waiting} AND queued_at <= to_timestamp(${lastOfNextUs} / 1e6)`;
  await waitFor("the killed engine's tasks to start", async () => (await ask(left)) === 0);
  return nowMs() - killedMs;
}

function measureBacklog({ backlog }) {
  return withStack({ replicas: REPLICAS, delayMs: BACKLOG_TURN_MS }, async (scene) => {
    const { stack, agent, ask, load } = scene;
    const isBacklogged = () => agent.prompts().length < backlog - 2 * SLOTS;
    await stack.api.post('/ops/pause', { agent_profile_id: agent.id });
    await load.post(backlog);
    await stack.api.post('/ops/resume', { agent_profile_id: agent.id });
    await waitFor('the launchers to fill', () => agent.prompts().length >= SLOTS);
    const quiet = await probeQuietWorkspace(stack, isBacklogged);
    return { backlog, quiet_launch: quiet, engine_death_to_flow_ms: await killEngine(stack, ask) };
  });
}

const options = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }]));
const settings = { ...DEFAULTS };
for (const [name, text] of Object.entries(parseArgs({ options }).values)) {
  settings[name] = Number(text);
  assert.ok(Number.isInteger(settings[name]) && settings[name] > 0, `--${name} must be positive`);
}

const rounds = [];
while (rounds.length < settings.rounds) {
  // The order alternates, so that a drift in the machine's speed favours neither.
  const round = {};
  for (const replicas of rounds.length % 2 === 0 ? [1, REPLICAS] : [REPLICAS, 1]) {
    round[replicas === 1 ? 'one' : 'three'] = await measureCost(replicas, settings);
  }
  rounds.push(round);
}
const ratios = rounds.map(({ one, three }) => three.cpu_ms_per_launch / one.cpu_ms_per_launch);
const figures = {
  machine: `${os.availableParallelism()} cores of ${os.cpus()[0].model}`,
  cpu_per_launch_three_against_one: percentile(ratios, 0.5),
  ...(await measureBacklog(settings)),
  rounds,
};
const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value);
console.log(JSON.stringify(figures, rounded, 2));
