// The program behind `tests/bench/run live`: what launchers, live agents and their output cost.
import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { program } from '../support/paths.js';
import { PlainStack } from '../support/plain-stack.js';
import { childrenOf } from '../support/processes.js';
import { SERVICES } from '../support/stack.js';
import { waitFor } from '../support/wait.js';
import { machineCpuMs, ownCpuMs, pssMb, sum, treeCpuMs } from './accounting.js';
import { percentile } from './measure.js';

const DEFAULTS = { launchers: 100, agents: 5000, streaming: 500, rate: 20, seconds: 10 };
const CLIENTS = 32;
const SLOW = { timeoutMs: 300_000 };

const rounded = (figures) =>
  Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, +value.toFixed(1)]));

function pidsOf(stack, service) {
  const pids = stack.services(service).map(({ pid }) => pid);
  const guardians = service === 'launcher' ? pids.flatMap((pid) => childrenOf(pid)) : [];
  return [...pids, ...guardians.map(({ pid }) => pid)];
}

function byService(stack, measure) {
  return Object.fromEntries(SERVICES.map((service) => [service, measure(pidsOf(stack, service))]));
}

/** What each service uses over some seconds. A launcher's share includes its guardian's. */
async function observe(stack, seconds) {
  const cpuMs = () => ({
    ...byService(stack, (pids) => sum(pids.map(ownCpuMs))),
    postgres: treeCpuMs(stack.databasePid),
  });
  const before = cpuMs();
  await sleep(seconds * 1000);
  const spent = Object.entries(cpuMs()).map(([name, ms]) => [name, (ms - before[name]) / seconds]);
  return {
    cpu_ms_per_s: rounded(Object.fromEntries(spent)),
    pss_mb: rounded(byService(stack, pssMb)),
  };
}

/** Starts agents, waits until each has spoken, and gives an event stream on each one's task. */
async function startWatched(stack, count, env) {
  const command = [program('../support/streaming-agent')];
  const profile = await stack.api.post('/agent-profiles', { name: `of-${count}`, command, env });
  const streams = [];
  let asked = 0;
  const client = async () => {
    while (asked++ < count) {
      const task = await stack.launch(profile, 'Talk');
      streams.push(await stack.api.events({ task_id: task.id }));
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  const hasSpoken = ({ events }) => events.some(({ data }) => data.kind === 'agent');
  await waitFor('every agent to speak', () => streams.every(hasSpoken), SLOW);
  return streams;
}

async function withStack(settings, measure) {
  const stack = await new PlainStack({ settings, durable: true }).start();
  try {
    return await measure(stack);
  } finally {
    await stack.close();
  }
}

function measureLaunchers({ launchers, seconds }) {
  return withStack({}, async (stack) => {
    const one = await observe(stack, seconds);
    for (let count = 1; count < launchers; count++) {
      await stack.addLauncher();
    }
    return { one_launcher: one, [`${launchers}_launchers`]: await observe(stack, seconds) };
  });
}

function measureSilentAgents({ agents, seconds }) {
  return withStack({ launcher_slots: agents }, async (stack) => {
    const streams = await startWatched(stack, agents, {});
    const figures = await observe(stack, seconds);
    assert.ok(streams.every(({ ended }) => !ended));
    streams.forEach((stream) => stream.close());
    return { [`${agents}_silent_agents`]: figures };
  });
}

/** The delay of each chunk, in all and on either side of the engine's decision to store it. */
function delaysMs(streams, fromMs, toMs) {
  const chunks = streams.flatMap(({ events }) =>
    events.filter(({ data }) => data.kind === 'agent'),
  );
  return chunks.flatMap(({ data, arrivedMs }) => {
    const sentTimesMs = data.text.match(/\d+/g).map((timeUs) => timeUs / 1000);
    const decidedMs = Date.parse(data.created_at);
    return sentTimesMs
      .filter((ms) => ms >= fromMs && ms < toMs)
      .map((ms) => ({
        chunk_to_client: arrivedMs - ms,
        chunk_to_engine: decidedMs - ms,
        engine_to_client: arrivedMs - decidedMs,
      }));
  });
}

function percentilesOf(delays) {
  const entries = Object.keys(delays[0]).flatMap((leg) => {
    const times = delays.map((delay) => delay[leg]);
    return [50, 99].map((rank) => [`${leg}_p${rank}_ms`, percentile(times, rank / 100)]);
  });
  return Object.fromEntries(entries);
}

/** The result gives what may have delayed chunks since, though it is no part of Slipway. */
function watchDriver() {
  const stalls = monitorEventLoopDelay({ resolution: 2 });
  stalls.enable();
  const [beganMs, machineMs, usage] = [performance.now(), machineCpuMs(), process.cpuUsage()];
  return () => {
    stalls.disable();
    const elapsedMs = performance.now() - beganMs;
    return {
      busy_cores: (machineCpuMs() - machineMs) / elapsedMs,
      driver_cores: sum(Object.values(process.cpuUsage(usage))) / 1000 / elapsedMs,
      driver_longest_stall_ms: stalls.max / 1e6,
    };
  };
}

function measureStreaming({ streaming, rate, seconds }) {
  return withStack({ launcher_slots: streaming }, async (stack) => {
    const streams = await startWatched(stack, streaming, { AGENT_CHUNKS_PER_S: String(rate) });
    const storedBytes = async () =>
      Number((await stack.rows("SELECT pg_total_relation_size('transcript') AS size"))[0].size);
    const bytesBefore = await storedBytes();
    const fromMs = Date.now();
    const endWatch = watchDriver();
    const figures = await observe(stack, seconds);
    const toMs = Date.now();
    const driver = endWatch();
    const bytes = (await storedBytes()) - bytesBefore;
    const hasCaughtUp = ({ events }) => events.at(-1).data.text?.match(/\d+ $/) / 1000 >= toMs;
    await waitFor('every chunk of that time', () => streams.every(hasCaughtUp), SLOW);
    streams.forEach((stream) => stream.close());
    const delays = delaysMs(streams, fromMs, toMs);
    const output = rounded({
      chunks_per_s: (delays.length * 1000) / (toMs - fromMs),
      stored_bytes_per_chunk: bytes / delays.length,
      ...percentilesOf(delays),
      ...driver,
    });
    return { [`${streaming}_streaming_agents`]: { ...figures, ...output } };
  });
}

const options = Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }]);
const { values } = parseArgs({ options: Object.fromEntries(options) });
const given = Object.entries(values).map(([name, value]) => [name, Number(value)]);
const sizes = { ...DEFAULTS, ...Object.fromEntries(given) };
const measures = [
  [sizes.launchers, measureLaunchers],
  [sizes.agents, measureSilentAgents],
  [sizes.streaming, measureStreaming],
];
for (const [size, measure] of measures) {
  if (size > 0) {
    console.log(JSON.stringify(await measure(sizes), null, 2));
  }
}
