// The program behind `tests/bench/run monitoring`: what watching costs a storm, and how fast the
// queue view answers behind a long line.
import assert from 'node:assert/strict';
import http from 'node:http';
import os from 'node:os';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { InstantAgent } from '../support/instant-agent.js';
import { waitFor } from '../support/wait.js';
import { measurePeer, percentile } from './measure.js';
import * as slipway from './peers/slipway.js';

const DEFAULTS = { launches: 20000, rounds: 7, concurrency: 96, waiting: 100000, looks: 500 };
// A scrape, and what `slipway top` reads.
const WATCHED_PATHS = [
  '/metrics',
  ...['queues', 'launchers', 'controls', 'incidents'].map((name) => `/api/v1/ops/${name}`),
];
const CREATORS = 64;
const LOOK_PAUSE_MS = 20;

const connections = new http.Agent({ keepAlive: true });

async function send({ url, token }, path, body) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const options = { path, method: body ? 'POST' : 'GET', headers, agent: connections };
  const response = await new Promise((resolve, reject) =>
    http.request(url, options, resolve).on('error', reject).end(JSON.stringify(body)),
  );
  const answer = await text(response);
  assert.ok(response.statusCode < 300, `${path}: ${answer}`);
  return answer;
}

/** Slipway, with everything read once a second for as long as it runs. */
const watchedSlipway = {
  async start(agent, concurrency) {
    const system = await slipway.start(agent, concurrency);
    const oncall = await system.api.asRole('oncall');
    let stopping = false;
    const watching = (async () => {
      while (!stopping) {
        await Promise.all([sleep(1000), ...WATCHED_PATHS.map((path) => send(oncall, path))]);
      }
    })();
    const stop = async () => {
      stopping = true;
      await watching.finally(() => system.stop());
    };
    return { ...system, stop };
  },
};

async function measureCost(settings) {
  const rounds = [];
  while (rounds.length < settings.rounds) {
    const entrants = Object.entries({ unwatched: slipway, watched: watchedSlipway });
    const round = {};
    // The order alternates, so that a drift in the machine's speed favours neither.
    for (const [name, peer] of rounds.length % 2 === 0 ? entrants : entrants.reverse()) {
      round[name] = await measurePeer(peer, settings);
      console.error(`${rounds.length + 1}: ${name} ${round[name].launches_per_s.toFixed(0)}/s`);
    }
    rounds.push(round);
  }
  const median = (figure) => percentile(rounds.map(figure), 0.5);
  const ratio = (field) => (round) => round.watched[field] / round.unwatched[field];
  const rateLost = (round) => 100 * (1 - ratio('launches_per_s')(round));
  return {
    unwatched_launches_per_s: median((round) => round.unwatched.launches_per_s),
    rate_lost_percent: median(rateLost),
    rate_lost_percent_by_round: rounds.map(rateLost),
    cpu_added_percent: 100 * (median(ratio('cpu_ms_per_launch')) - 1),
  };
}

async function timeLooks(system, path, looks) {
  const latenciesMs = [];
  while (latenciesMs.length < looks) {
    const beganMs = performance.now();
    await send(system.api, path);
    latenciesMs.push(performance.now() - beganMs);
    await sleep(LOOK_PAUSE_MS);
  }
  const at = (fraction) => percentile(latenciesMs, fraction);
  return { p50_ms: at(0.5), p99_ms: at(0.99), max_ms: at(1) };
}

async function measureView({ waiting, looks, concurrency }) {
  const system = await slipway.start(new InstantAgent(), concurrency);
  try {
    const { api } = system;
    await api.post('/ops/pause');
    let created = 0;
    const create = async () => {
      while (created++ < waiting) {
        await send(api, '/api/v1/tasks', { description: 'Waits', start_agent: true });
      }
    };
    await Promise.all(Array.from({ length: CREATORS }, create));
    const line = async () =>
      (await api.get('/ops/queues')).queues.find(({ queue }) => queue === 'paused');
    const isCounted = async () => (await line()).depth === waiting;
    await waitFor('the census to count every task', isCounted, {
      explain: line,
      timeoutMs: 90_000,
    });

    const queues = await timeLooks(system, '/api/v1/ops/queues', looks);
    const metrics = await timeLooks(system, '/metrics', looks);
    const census_age_ms = Date.now() - Date.parse((await line()).measured_at);
    return { waiting, queues, metrics, census_age_ms };
  } finally {
    await system.stop();
  }
}

const options = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }]));
const settings = { ...DEFAULTS };
for (const [name, value] of Object.entries(parseArgs({ options }).values)) {
  settings[name] = Number(value);
  assert.ok(
    Number.isInteger(settings[name]) && settings[name] > 0,
    `--${name} must be a positive integer`,
  );
}
const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
const figures = {
  machine,
  settings,
  storm: await measureCost(settings),
  view: await measureView(settings),
};
const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value);
console.log(JSON.stringify(figures, rounded, 2));
connections.destroy();
