// The program behind `tests/bench/run sizes`: every route, tool, command and screen, by the number
// of stored tasks. One instance runs for each size, and they take turns, so that a drift in the
// machine's speed favours none.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { launchChromium } from '../../browser/support/browser.js';
import { GitHub } from '../../support/github.js';
import { Receiver } from '../../support/receiver.js';
import { COMMAND_SCENARIOS, listCommands } from './commands.js';
import { ORIGINALS, fill } from './fill.js';
import { Instance } from './instance.js';
import { LARGE_SCENARIOS, addLargeThings } from './large.js';
import * as reads from './reads.js';
import { formatReport, meetsGoal, tabulate } from './report.js';
import { setScene } from './scene.js';
import { SCREEN_SCENARIOS, openPage } from './screens.js';
import * as writes from './writes.js';

const GOAL_ROUNDS = 1000;
const GOAL_WARM_UP_ROUNDS = 50;
const [LEAST_ROUNDS, MOST_ROUNDS] = [3, 21];
const SCENARIO_BUDGET_MS = 500;
const ROWS_SHOWN = 12;

const ON_BOTH_SURFACES = [
  reads.readTasks,
  reads.readCatalog,
  writes.liveThroughTask,
  writes.steerTurn,
  writes.recoverTask,
];
const ROUTE_SCENARIOS = [
  ...reads.filteredLists,
  reads.searchToTheEnd,
  reads.readOperations,
  reads.readDrain,
  reads.watchTask,
  ...ON_BOTH_SURFACES,
  writes.continueTurn,
  writes.shipWork,
  writes.useTerminal,
  ...writes.catalogObjects,
  writes.editSteps,
  writes.useWebhook,
  writes.useControls,
  writes.retryIncident,
];
const PARTS = ['goals', 'routes', 'tools', 'commands', 'screens', 'large'];

const USAGE = `Usage: tests/bench/run sizes [OPTION]... [PART]...

Times each PART, or all: ${PARTS.join(', ')}.

  --tasks N,N...  the sizes, in rising order (100,10000,1000000)
  --keep FOLDER   keeps the filled data there, and uses what an earlier run kept
  --all           prints every row, not only the slowest
  --json          prints every figure as JSON`;

function readArguments() {
  const options = {
    tasks: { type: 'string', default: '100,10000,1000000' },
    keep: { type: 'string' },
    all: { type: 'boolean' },
    json: { type: 'boolean' },
    help: { type: 'boolean' },
  };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const sizes = values.tasks.split(',').map(Number);
    const fits = (size, i) => Number.isInteger(size) && size > (sizes[i - 1] ?? ORIGINALS - 1);
    assert.ok(sizes.every(fits), `--tasks must rise, from ${ORIGINALS} or more`);
    const unknown = positionals.find((part) => !PARTS.includes(part));
    assert.ok(!unknown, `there is no part "${unknown}"`);
    return { ...values, sizes, parts: positionals.length > 0 ? positionals : PARTS };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}

async function announce(what, work) {
  const beganMs = performance.now();
  await work();
  console.error(`${what}: ${((performance.now() - beganMs) / 1000).toFixed(0)} s`);
}

async function runRound(instances, scenario, surface = 'rest') {
  for (const instance of instances) {
    await scenario(instance, instance.scene, instance[surface]);
  }
}

/** A slow scenario gets fewer rounds. */
async function runScenarios(instances, scenarios, surface) {
  for (const scenario of scenarios) {
    const endMs = performance.now() + SCENARIO_BUDGET_MS;
    const goesOn = (round) =>
      round < LEAST_ROUNDS || (round < MOST_ROUNDS && performance.now() < endMs);
    for (let round = 0; goesOn(round); round++) {
      await runRound(instances, scenario, surface);
    }
  }
}

/** Gives the rows timed so far, and starts afresh. */
function takeRows(instances) {
  const rows = tabulate(instances);
  instances.forEach(({ timesMs }) => timesMs.clear());
  return rows;
}

async function measureGoals(instances) {
  for (const rounds of [GOAL_WARM_UP_ROUNDS, GOAL_ROUNDS]) {
    takeRows(instances);
    for (let round = 0; round < rounds; round++) {
      for (const read of reads.GOALS) {
        await runRound(instances, read);
      }
    }
  }
}

async function measureScreens(instances, browser) {
  for (const instance of instances) {
    instance.scene.edit = await writes.launchEdit(instance, instance.scene);
    instance.scene.page = await openPage(browser, instance.stack);
  }
  await runScenarios(instances, SCREEN_SCENARIOS);
}

async function measureLarge(instance, browser) {
  instance.scene.page ??= await openPage(browser, instance.stack);
  instance.scene.large = await addLargeThings(instance, instance.scene);
  await runScenarios([instance], LARGE_SCENARIOS);
}

async function listUntimed({ stack, operations, tools, covered }) {
  const all = [
    ...operations.map((name) => `route ${name}`),
    ...tools.map((name) => `tool ${name}`),
    ...(await listCommands(stack)).map((name) => `command ${name}`),
  ];
  return all.filter((name) => !covered.has(name));
}

async function measure(instances, parts, browser) {
  const run = async (part, work) => {
    if (parts.includes(part)) {
      await announce(`timed ${part}`, work);
    }
    return takeRows(instances);
  };
  const goals = await run('goals', () => measureGoals(instances));
  const rows = [
    ...(await run('routes', () => runScenarios(instances, ROUTE_SCENARIOS))),
    ...(await run('tools', () => runScenarios(instances, ON_BOTH_SURFACES, 'mcp'))),
    ...(await run('commands', () => runScenarios(instances, COMMAND_SCENARIOS))),
    ...(await run('screens', () => measureScreens(instances, browser))),
  ];
  const large = await run('large', () => measureLarge(instances.at(-1), browser));
  const untimed = parts === PARTS ? await listUntimed(instances.at(-1)) : [];
  return { rows, goals, large, untimed };
}

const { help, sizes, parts, keep, all, json } = readArguments();
if (help) {
  console.log(USAGE);
  process.exit();
}

const standIns = { github: await GitHub.start(), receiver: await Receiver.start() };
const needsBrowser = parts.includes('screens') || parts.includes('large');
const browser = needsBrowser ? await launchChromium() : undefined;
const instances = [];
try {
  if (keep) {
    fs.mkdirSync(keep, { recursive: true });
  }
  for (const size of sizes) {
    const dataDir = keep && path.resolve(keep, String(size));
    const instance = new Instance(size, { settings: standIns.github.settings, dataDir });
    instances.push(instance);
    await announce(`prepared ${size} tasks`, async () => {
      await instance.start();
      await fill(instance);
      instance.scene = await setScene(instance, standIns);
    });
  }
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
  const figures = { machine, sizes, ...(await measure(instances, parts, browser)) };
  console.log(
    json
      ? JSON.stringify(figures, null, 2)
      : `\nOn ${machine}\n\n${formatReport(figures, all ? Infinity : ROWS_SHOWN)}`,
  );
  process.exitCode = figures.goals.every(meetsGoal) ? 0 : 1;
} finally {
  await browser?.close();
  await Promise.all(instances.map((instance) => instance.close()));
}
