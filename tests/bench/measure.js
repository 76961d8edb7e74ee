// One run of one system. A peer gives `start(agent, concurrency)`, which resolves to:
//
//   endpoint         {port, path, headers, body(prompt)}: the POST that asks for a launch
//   countFinished()  how many launches have committed their reply and their last move
//   cpuMs()          the CPU time used so far, by process
//   ownPids()        the processes whose memory counts: neither PostgreSQL nor agents
//   verify(count)    throws unless exactly that many tasks are stored, each finished with its reply
//   stop()
//
// A peer may also give:
//
//   STORM_SHARE      the part of the storm that it gets, if the whole would take it too long
//   AFTERMATH_MS     how long it goes on working after a launch has finished
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { InstantAgent } from '../support/instant-agent.js';
import { program } from '../support/paths.js';
import { outputOf } from '../support/processes.js';
import { machineCpuMs, pssMb, sum } from './accounting.js';
import { Load } from './load.js';

const REST_MS = 200;

export function percentile(values, fraction) {
  return [...values].sort((a, b) => a - b)[Math.ceil(fraction * values.length) - 1];
}

function stormSize(peer, launches) {
  return Math.ceil(launches * (peer.STORM_SHARE ?? 1));
}

/** Fills pools, caches and query plans. */
async function warmUp(load, launches) {
  await load.storm(Math.ceil(launches / 4));
  await sleep(REST_MS);
}

function latenciesOf({ agent, posts }) {
  const prompts = agent.prompts().slice(-posts.length);
  const latencies = posts.map(
    ({ sentAtMs }, i) => Number(prompts[i].timeNs / 1000n) / 1000 - sentAtMs,
  );
  const answers = posts.map(({ sentAtMs, answeredAtMs }) => answeredAtMs - sentAtMs);
  return {
    create_p50_ms: percentile(answers, 0.5),
    idle_p50_ms: percentile(latencies, 0.5),
    idle_p99_ms: percentile(latencies, 0.99),
  };
}

/**
 * The idle figures of each peer. They all run at once and take turns, one launch at a time, because
 * a shared machine's speed drifts from second to second by more than the peers differ.
 */
export async function measureLatencies(peers, { launches, probes, concurrency }) {
  const entrants = [];
  try {
    for (const peer of peers) {
      const agent = new InstantAgent({ logsText: false });
      const system = await peer.start(agent, concurrency);
      const load = new Load(system, agent);
      entrants.push({ peer, agent, system, load, prober: await load.openProber(), posts: [] });
      await warmUp(load, stormSize(peer, launches));
    }
    for (let i = 0; i < probes; i++) {
      for (const { peer, prober, posts } of entrants) {
        posts.push(await prober.probe());
        // One peer's tidying up must not slow the next one's launch.
        if (peer.AFTERMATH_MS) {
          await sleep(peer.AFTERMATH_MS);
        }
      }
    }
    return entrants.map(latenciesOf);
  } finally {
    for (const { prober, system } of entrants) {
      prober.close();
      await system.stop();
    }
  }
}

async function measureStorm(load, system, launches) {
  const before = system.cpuMs();
  const machineBeforeMs = machineCpuMs();
  const driverBefore = process.cpuUsage();
  const seconds = await load.storm(launches);
  const driverMs = sum(Object.values(process.cpuUsage(driverBefore))) / 1000;
  const machineMs = machineCpuMs() - machineBeforeMs;
  const spent = Object.entries(system.cpuMs()).map(([name, ms]) => [name, ms - before[name]]);
  const systemMs = sum(spent.map(([, ms]) => ms));
  return {
    launches,
    launches_per_s: launches / seconds,
    cpu_ms_per_launch: systemMs / launches,
    cpu_ms_split: Object.fromEntries(spent.map(([name, ms]) => [name, ms / launches])),
    driver_cpu_ms_per_launch: driverMs / launches,
    other_cores_busy: Math.max(0, machineMs - systemMs - driverMs) / 1000 / seconds,
  };
}

export async function measurePeer(peer, settings) {
  const launches = stormSize(peer, settings.launches);
  const agent = new InstantAgent({ logsText: false });
  const system = await peer.start(agent, settings.concurrency);
  try {
    const load = new Load(system, agent);
    await sleep(REST_MS);
    const idlePssMb = pssMb(system.ownPids());
    await warmUp(load, launches);
    const storm = await measureStorm(load, system, launches);
    await sleep(REST_MS);
    const memory = { idle_pss_mb: idlePssMb, pss_after_storm_mb: pssMb(system.ownPids()) };

    await system.verify(load.posted);
    assert.equal(agent.prompts().length, load.posted, 'the agents must log one prompt per task');
    return { ...storm, ...memory };
  } finally {
    await system.stop();
  }
}

export async function measureLimit({ launches }) {
  const agent = new InstantAgent({ logsText: false });
  const args = [...agent.command, String(launches)];
  const options = { env: agent.env, timeoutMs: Infinity };
  const figures = JSON.parse(await outputOf(program('../support/spawn-limit'), args, options));
  assert.equal(agent.prompts().length, launches, 'the agents must log one prompt per launch');
  return { launches, ...figures };
}
