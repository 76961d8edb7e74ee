// The program behind `tests/bench/run soak`: one long storm, watched for leaks and for decay.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { InstantAgent } from '../../support/instant-agent.js';
import { childrenOf, isAlive } from '../../support/processes.js';
import { countDescriptors, pssMb, sum } from '../accounting.js';
import { Load } from '../load.js';
import { measureLimit } from '../measure.js';
import * as slipway from '../peers/slipway.js';
import { drawPlot } from './plot.js';
import { judge } from './verdict.js';

const SLOTS = 512;
const BACKLOG = 2000;
const STRETCH_S = 30;
const LEAST_STRETCHES = 5;
const SAMPLES_IN_STRETCH = 6;
const LIMIT_LAUNCHES = 2000;

const USAGE = `Usage: tests/bench/run soak [OPTION]...

  --minutes N     how long the storm lasts (20)
  --plot FILE     where the plot goes (build/soak.svg)
  --samples FILE  where every sample goes, as JSON (build/soak.json)`;

function readArguments() {
  const options = {
    minutes: { type: 'string', default: '20' },
    plot: { type: 'string', default: 'build/soak.svg' },
    samples: { type: 'string', default: 'build/soak.json' },
    help: { type: 'boolean' },
  };
  try {
    const { values } = parseArgs({ options });
    assert.ok(Number(values.minutes) > 0, '--minutes must be a positive number');
    for (const file of [values.plot, values.samples]) {
      fs.accessSync(path.dirname(file), fs.constants.W_OK);
    }
    return values;
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}

function useOfProcess(pid) {
  return { pss_mb: pssMb([pid]), descriptors: countDescriptors(pid) };
}

/** Its workers come and go, so one may end while it is read. */
function useOfPostgres(server) {
  const ofWorker = ({ pid }) => {
    try {
      return [useOfProcess(pid)];
    } catch {
      return [];
    }
  };
  const uses = [useOfProcess(server), ...childrenOf(server).flatMap(ofWorker)];
  const total = (field) => sum(uses.map((use) => use[field]));
  return { pss_mb: total('pss_mb'), descriptors: total('descriptors') };
}

function useByProcess({ postgres, ...services }) {
  const uses = Object.entries(services).map(([name, pid]) => {
    assert.ok(isAlive(pid), `the ${name} ended during the storm`);
    return [name, useOfProcess(pid)];
  });
  return { ...Object.fromEntries(uses), postgres: useOfPostgres(postgres) };
}

/** The storm runs without a break, and is sampled at even intervals. */
async function runStretch({ system, load, elapsedS }, seconds) {
  const stop = new AbortController();
  const samples = [];
  const sample = async () => {
    let [earlierS, earlierPrompts] = [elapsedS(), load.countPrompts()];
    while (samples.length < SAMPLES_IN_STRETCH) {
      await sleep((seconds * 1000) / SAMPLES_IN_STRETCH);
      const [nowS, prompts] = [elapsedS(), load.countPrompts()];
      samples.push({
        at_s: nowS,
        stored_tasks: load.posted,
        launches_per_s: (prompts - earlierPrompts) / (nowS - earlierS),
        processes: useByProcess(system.pids),
        driver_pss_mb: pssMb([process.pid]),
      });
      [earlierS, earlierPrompts] = [nowS, prompts];
    }
  };
  await Promise.all([load.sustain(BACKLOG, stop.signal), sample().finally(() => stop.abort())]);
  return samples;
}

function printProgress(samples) {
  const { at_s: atS, stored_tasks: stored, limit_per_s: limit, processes } = samples.at(-1);
  const rate = sum(samples.map((sample) => sample.launches_per_s)) / samples.length;
  const memory = Object.entries(processes).map(([name, use]) => `${name} ${use.pss_mb.toFixed(0)}`);
  console.error(
    `${atS.toFixed(0).padStart(5)} s ${String(stored).padStart(8)} tasks ` +
      `${rate.toFixed(0).padStart(5)}/s, limit ${limit.toFixed(0)}/s; MB: ${memory.join(', ')}`,
  );
}

/** Before each stretch, the agent's process alone shows how fast the machine is just then. */
async function runStorm(system, load, seconds, samples) {
  const beganMs = performance.now();
  const elapsedS = () => (performance.now() - beganMs) / 1000;
  const stretches = Math.max(LEAST_STRETCHES, Math.round(seconds / STRETCH_S));
  for (let done = 0; done < stretches; done++) {
    const limit = await measureLimit({ launches: LIMIT_LAUNCHES });
    const stretch = await runStretch({ system, load, elapsedS }, seconds / stretches);
    samples.push(...stretch.map((sample) => ({ ...sample, limit_per_s: limit.launches_per_s })));
    printProgress(samples.slice(-SAMPLES_IN_STRETCH));
  }
}

const request = readArguments();
if (request.help) {
  console.log(USAGE);
  process.exit();
}

const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
const agent = new InstantAgent({ logsText: false });
const system = await slipway.start(agent, SLOTS);
const samples = [];
try {
  const load = new Load(system, agent);
  await runStorm(system, load, request.minutes * 60, samples);
  fs.writeFileSync(request.plot, drawPlot(samples));
  const { lines, passed } = judge(samples);
  console.log(`\nOn ${machine}\n\n${lines.join('\n')}\n\nThe plot is in ${request.plot}.`);
  process.exitCode = passed ? 0 : 1;

  await system.verify(load.posted);
  assert.equal(load.countPrompts(), load.posted, 'the agents must log one prompt per task');
  console.log(`All ${load.posted} tasks are in Review with their replies, after as many prompts.`);
} finally {
  fs.writeFileSync(request.samples, JSON.stringify({ machine, samples }));
  await system.stop();
}
