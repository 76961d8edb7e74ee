// The program behind tests/bench/run.
import os from 'node:os';
import { parseArgs } from 'node:util';

import { measureLatencies, measureLimit, measurePeer } from './measure.js';
import * as graphile from './peers/graphile.js';
import * as mcp from './peers/mcp.js';
import * as river from './peers/river.js';
import * as slipway from './peers/slipway.js';
import * as temporal from './peers/temporal.js';
import { formatFigures, formatHeading, formatSummary, summarize } from './report.js';

const PEERS = { slipway, mcp, river, graphile, temporal };
const SYSTEMS = [...Object.keys(PEERS), 'limit'];
const USUAL = ['slipway', 'river', 'limit'];
const ALL = ['slipway', 'river', 'graphile', 'temporal', 'limit'];
const DEFAULTS = { launches: 8000, probes: 200, rounds: 3, concurrency: 512 };

const USAGE = `Usage: tests/bench/run [OPTION]... [SYSTEM]...

Runs a launch storm on each SYSTEM in turn: ${SYSTEMS.join(', ')}.
The default is ${USUAL.join(', ')}. \`all\` stands for ${ALL.join(', ')}.
\`tests/bench/run failures\` measures failing launches instead.
\`tests/bench/run scale\` measures three replicas against one, an engine's death and fairness.
\`tests/bench/run monitoring\` measures what watching the queues and metrics costs.
\`tests/bench/run wip\` measures freeing a WIP slot behind a short line and a long one.
\`tests/bench/run sizes\` times every route, tool, command and screen at up to a million tasks.
\`tests/bench/run soak\` looks for leaks and decay in a storm of 20 minutes.

  --launches N      size of the storm (${DEFAULTS.launches}); graphile and temporal get a share of it
  --probes N        launches, one at a time, that give the idle latency (${DEFAULTS.probes})
  --rounds N        runs of each system, each on a new database (${DEFAULTS.rounds})
  --concurrency N   agents at once on slipway, mcp and river (${DEFAULTS.concurrency})
  --json            prints every figure of every round as JSON`;

function readArguments() {
  const options = { json: { type: 'boolean' }, help: { type: 'boolean' } };
  Object.keys(DEFAULTS).forEach((name) => (options[name] = { type: 'string' }));
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const settings = {};
  for (const [name, fallback] of Object.entries(DEFAULTS)) {
    settings[name] = Number(values[name] ?? fallback);
    if (!Number.isInteger(settings[name]) || settings[name] < 1) {
      throw new Error(`--${name} must be a positive integer`);
    }
  }
  const names = new Set(positionals.flatMap((name) => (name === 'all' ? ALL : name)));
  const unknown = [...names].find((name) => !SYSTEMS.includes(name));
  if (unknown) {
    throw new Error(`there is no system "${unknown}"`);
  }
  return {
    ...values,
    settings,
    names: names.size > 0 ? [...names] : USUAL,
  };
}

async function runRounds(names, settings) {
  const rounds = [];
  console.error(formatHeading());
  while (rounds.length < settings.rounds) {
    // The order alternates, so that a drift in the machine's speed favours nobody.
    const order = rounds.length % 2 === 0 ? names : [...names].reverse();
    const round = {};
    const peers = order.filter((name) => PEERS[name]);
    const latencies = await measureLatencies(
      peers.map((name) => PEERS[name]),
      settings,
    );
    for (const name of order) {
      const storm = PEERS[name] ? measurePeer(PEERS[name], settings) : measureLimit(settings);
      round[name] = { ...(await storm), ...latencies[peers.indexOf(name)] };
      console.error(formatFigures(`${rounds.length + 1}: ${name}`, round[name]));
    }
    rounds.push(round);
  }
  return rounds;
}

let request;
try {
  request = readArguments();
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exit(2);
}

if (request.help) {
  console.log(USAGE);
} else {
  const { names, settings, json } = request;
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
  const rounds = await runRounds(names, settings);
  const summary = summarize(rounds);
  console.log(
    json
      ? JSON.stringify({ machine, settings, ...summary, rounds }, null, 2)
      : `\nOn ${machine}\n\n${formatSummary(summary)}`,
  );
}
