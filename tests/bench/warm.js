// The program behind `tests/bench/run warm`: what a person waits for, with a real agent and a large
// repository, by hand and through Slipway.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

import { CLAUDE } from '../interop/agents.js';
import { startModel } from '../interop/model.js';
import { withAgent } from '../interop/setting.js';
import { Repository, Stack, temporaryFolder, waitFor } from '../support/index.js';
import { spareRequests, waitForSpares } from '../support/spares.js';
import { percentile } from './measure.js';

const FILES = 10_000;
const FILES_IN_FOLDER = 100;
const LINES_IN_FILE = 300;
const ROUNDS = 5;
// Lets the last round's processes and writes die down, and the launcher's metrics catch up.
const REST_MS = 3000;

function largeOrigin() {
  const files = {};
  for (let file = 0; file < FILES; file++) {
    const lines = Array.from(
      { length: LINES_IN_FILE },
      (_, line) => `Line ${line} of file ${file}.`,
    );
    files[`${Math.floor(file / FILES_IN_FOLDER)}/${file}.txt`] = lines.join('\n');
  }
  return Repository.origin({ files });
}

/** `git worktree add`, then a new agent, until it could be given a prompt. */
async function launchByHand(stack, clone) {
  const folder = path.join(temporaryFolder(), 'checkout');
  const marks = [performance.now()];
  clone.git('worktree', 'add', '--quiet', '--detach', folder);
  marks.push(performance.now());
  const options = { cwd: folder, env: stack.env, stdio: ['pipe', 'pipe', 'ignore'] };
  const agent = spawn('claude-agent-acp', options);
  const lines = readline.createInterface({ input: agent.stdout })[Symbol.asyncIterator]();
  const requests = {
    initialize: { protocolVersion: 1, clientCapabilities: {} },
    'session/new': { cwd: folder, mcpServers: [] },
  };
  for (const [method, params] of Object.entries(requests)) {
    agent.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
    let reply;
    while (reply?.id !== method) {
      reply = JSON.parse((await lines.next()).value);
    }
    assert.equal(reply.error, undefined);
    marks.push(performance.now());
  }
  agent.stdin.end();
  await once(agent, 'exit');
  return {
    total_ms: marks[3] - marks[0],
    worktree_add_ms: marks[1] - marks[0],
    initialize_ms: marks[2] - marks[1],
    session_new_ms: marks[3] - marks[2],
  };
}

/** From sending the request until the launcher writes the prompt, by their common clock. */
async function launchThroughSlipway(stack, repository) {
  const { api } = stack;
  const repositories = [{ repository_id: repository.id }];
  const sentMs = Date.now();
  const { id } = await api.post('/tasks', { description: 'Hi.', repositories, start_agent: true });
  const written = new RegExp(`^(\\S+) .*task=${id} .*writing prompt`, 'm');
  const [, time] = await waitFor('the prompt', () => stack.logs('launcher').match(written));
  await api.waitForTask(id, { workflow_step_name: 'Review' });
  const [{ phases }] = (await api.get(`/tasks/${id}/timeline`)).launches;
  const durationOf = (name) => phases.find(({ phase }) => phase === name).duration_us / 1000;
  return {
    total_ms: Date.parse(time) - sentMs,
    checkout_ms: durationOf('checkout'),
    agent_start_ms: durationOf('agent_start'),
  };
}

function medians(rounds) {
  const medianOf = (name) =>
    percentile(
      rounds.map((round) => round[name]),
      0.5,
    );
  return Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, medianOf(name)]));
}

async function waitUntilWarm(api) {
  await sleep(REST_MS);
  await waitForSpares(api, 'agent', 1);
  await waitForSpares(api, 'checkout', 1);
}

const origin = largeOrigin();
const clone = origin.clone();
const settings = { launcher_slots: ROUNDS + 2 };
const stack = await new Stack({ ...withAgent(CLAUDE, await startModel()), settings }).start();
try {
  const repository = await stack.addRepository(origin.url);
  await launchThroughSlipway(stack, repository);
  const byHand = [];
  const warm = [];
  for (let round = 0; round < ROUNDS; round++) {
    await waitUntilWarm(stack.api);
    byHand.push(await launchByHand(stack, clone));
    await sleep(REST_MS);
    warm.push(await launchThroughSlipway(stack, repository));
  }
  await waitUntilWarm(stack.api);
  for (const kind of ['agent', 'checkout']) {
    assert.equal(await spareRequests(stack.api, kind, 'hit'), ROUNDS, `hits of the spare ${kind}`);
  }
  const report = {
    machine: `${os.availableParallelism()} cores of ${os.cpus()[0].model}`,
    load: os.loadavg()[0],
    by_hand: medians(byHand),
    warm: medians(warm),
  };
  report.ratio = report.warm.total_ms / report.by_hand.total_ms;
  const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value);
  console.log(JSON.stringify(report, rounded, 2));
} finally {
  await stack.close();
}
