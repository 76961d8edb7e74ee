import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { SERVICES, isAlive, useStack, waitFor } from '../support/index.js';

const LAUNCHES = 100;
const CLIENTS = 4;
// Few slots and a slow answer, so that the kill finds launches at every stage.
const SLOTS = 8;
const ANSWER_DELAY_MS = 20;
const KILL_AT_LAUNCH = 50;
const LAUNCHER_LOSS_CAUSES = ['launcher_lost', 'delivery_uncertain'];

/** As a careful client does: repeats a request with its key until some gateway acknowledges it. */
function createTask(stack, body, firstGateway) {
  let attempts = firstGateway;
  return waitFor(`"${body.description}" to be acknowledged`, async () => {
    const gateway = stack.gateways[attempts++ % stack.gateways.length];
    const reply = await gateway.request('POST', '/tasks', body).catch(() => undefined);
    if (!reply || reply.status === 503 || reply.status === 504) {
      return undefined;
    }
    assert.ok(reply.status === 200 || reply.status === 201, reply.text);
    return reply.body;
  });
}

/** Resolves to the acknowledged tasks. Requests and turns are in flight when the service dies. */
async function launchThroughKill(stack, agent, service) {
  const acknowledged = [];
  let asked = 0;
  let replaced;
  const hasRoom = (number) => number <= agent.prompts().length + 3 * SLOTS;
  const client = async (_, clientNumber) => {
    while (asked < LAUNCHES) {
      const number = ++asked;
      await waitFor('the agents to keep up', () => number > KILL_AT_LAUNCH || hasRoom(number));
      if (number === KILL_AT_LAUNCH) {
        replaced = stack.kill(service);
      }
      const key = `${agent.name} launch ${number}`;
      const body = { description: key, external_id: key, agent_profile_id: agent.id };
      acknowledged.push(await createTask(stack, { ...body, start_agent: true }, clientNumber));
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  await replaced;
  return acknowledged;
}

async function settledTasks(stack, agent) {
  let tasks;
  const isBusy = (task) =>
    ['queued', 'starting', 'running'].includes(task.state) || task.sessions.some((one) => one.live);
  const probe = async () => {
    const all = await stack.api.list('/tasks?limit=100', 'tasks');
    tasks = all.filter((task) => task.external_id.startsWith(`${agent.name} `));
    return !tasks.some(isBusy);
  };
  await waitFor('every launch to settle', probe, { explain: () => tasks.filter(isBusy) });
  return tasks;
}

async function assertOutcome(stack, task, deliveries, mayFail) {
  const seen = JSON.stringify({ deliveries, task });
  const messages = await stack.api.messages(task.id);
  const texts = (kind) => messages.filter((one) => one.kind === kind).map((one) => one.text);
  assert.deepEqual(texts('user'), [task.description], seen);
  if (mayFail && task.state === 'failed') {
    assert.ok(deliveries <= 1, seen);
    assert.ok(LAUNCHER_LOSS_CAUSES.includes(task.status_summary.active_error.cause), seen);
    assert.equal(task.workflow_step_name, 'In Progress', seen);
  } else {
    assert.equal(deliveries, 1, seen);
    assert.equal(task.workflow_step_name, 'Review', seen);
    assert.equal(task.status_summary?.active_error, undefined, seen);
    assert.deepEqual(texts('agent'), ['done'], seen);
  }
}

async function checkCrash(stack, service) {
  const agent = await stack.addInstantAgent({ delayMs: ANSWER_DELAY_MS });

  const acknowledged = await launchThroughKill(stack, agent, service);

  const tasks = await settledTasks(stack, agent);
  const ids = (list) => list.map((task) => task.id).sort();
  assert.equal(tasks.length, LAUNCHES);
  assert.deepEqual(ids(tasks), ids(acknowledged));
  const prompts = agent.prompts();
  for (const task of tasks) {
    const deliveries = prompts.filter((prompt) => prompt.text === task.description).length;
    await assertOutcome(stack, task, deliveries, service === 'launcher');
  }
  const failed = tasks.filter((task) => task.state === 'failed');
  assert.ok(failed.length <= SLOTS, `${failed.length} failed, more than the launcher was running`);
  await waitFor('the agents to be gone', () => !prompts.some((prompt) => isAlive(prompt.pid)));
}

const stacks = [];
for (const replicas of [1, 2]) {
  stacks.push(await useStack({ replicas, settings: { launcher_slots: SLOTS } }));
}

for (const stack of stacks) {
  describe(`SIGKILL amid ${LAUNCHES} launches, with ${stack.replicas} of each service`, () => {
    for (const service of SERVICES) {
      test(`killing the ${service} loses no task and repeats no prompt`, () =>
        checkCrash(stack, service));
    }
  });
}
