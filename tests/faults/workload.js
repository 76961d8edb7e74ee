// Careful clients: each repeats its request, with its key, until some gateway acknowledges it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { program, temporaryFolder } from '../support/paths.js';
import { PATIENCE_MS, waitFor } from '../support/wait.js';
import { ADVANCES, STARTS, addWorkflow } from '../support/workflows.js';

export const WIP_LIMITS = { Narrow: 8, Wide: 20 };

const MAX_UNACKNOWLEDGED = 400;
const CLIENT_PATIENCE_MS = 4000;
const TIDY_PERIOD_MS = 500;

export class Workload {
  /** Each is {name, chunks}, and once acknowledged has `taskId`, and a follow-up `messageId`. */
  prompts = [];
  launches = 0;
  #targets = {};

  /** One turn in `longTurnOdds` lasts for `longTurnMs`. */
  constructor(gateways, random, { launchesPerSecond, longTurnMs, longTurnOdds }) {
    Object.assign(this, { gateways, random, launchesPerSecond, longTurnMs, longTurnOdds });
    this.journal = path.join(temporaryFolder('agents'), 'journal');
    fs.writeFileSync(this.journal, '');
  }

  async prepare() {
    const [api] = this.gateways;
    const profile = { command: [program('../support/witness-agent')] };
    profile.env = { AGENT_LOG: this.journal };
    await api.post('/agent-profiles', { ...profile, name: 'leaves', idle_timeout_s: 0 });
    await api.post('/agent-profiles', { ...profile, name: 'lingers', idle_timeout_s: 1 });
    for (const [name, limit] of Object.entries(WIP_LIMITS)) {
      const steps = { [name]: { ...STARTS, ...ADVANCES, wip_limit: limit }, Finished: {} };
      this.#targets[name] = (await addWorkflow(api, steps)).id;
    }
  }

  async #insist(method, route, body) {
    let attempt = this.random.below(this.gateways.length);
    const probe = async () => {
      const gateway = this.gateways[attempt++ % this.gateways.length];
      // A request that is given up stays in flight, and may be served much later.
      const reply = await Promise.race([
        gateway.request(method, route, body).catch(() => undefined),
        sleep(CLIENT_PATIENCE_MS, undefined, { ref: false }),
      ]);
      if (!reply || reply.status === 503 || reply.status === 429) {
        return sleep(250);
      }
      assert.ok(reply.status < 300, `${method} ${route} gave ${reply.status} ${reply.text}`);
      return reply.body;
    };
    return waitFor(`${method} ${route} to be acknowledged`, probe, { timeoutMs: 3 * PATIENCE_MS });
  }

  #newPrompt(name, isLong) {
    const chunks = isLong ? 40 : 1 + this.random.below(5);
    const pauseMs = isLong ? this.longTurnMs / chunks : this.random.below(40);
    const strays = this.random.below(10) === 0;
    const prompt = { name, chunks, text: `${name} ${chunks} ${pauseMs} ${Number(strays)}` };
    this.prompts.push(prompt);
    return prompt;
  }

  #create(prompt, fields) {
    const body = { description: prompt.text, external_id: prompt.name, ...fields };
    return this.#insist('POST', '/tasks', body).then(({ id }) => (prompt.taskId = id));
  }

  async #launchUnderLimit(name) {
    const step = this.random.pick(['Narrow', 'Wide', 'Wide']);
    const place = { workflow_id: this.#targets[step], workflow_step_id: step };
    const fields = { ...place, agent_profile_id: 'leaves', auto_start: true };
    await this.#create(this.#newPrompt(`${name}.0`), fields);
  }

  async #converse(name) {
    const first = this.#newPrompt(`${name}.0`, this.random.below(this.longTurnOdds) === 0);
    const count = this.random.pick([0, 0, 0, 0, 1, 2]);
    const followUps = Array.from({ length: count }, (_, i) => this.#newPrompt(`${name}.${i + 1}`));
    const agent = count > 0 ? this.random.pick(['leaves', 'lingers']) : 'leaves';
    const taskId = await this.#create(first, { agent_profile_id: agent, start_agent: true });
    for (const prompt of followUps) {
      await sleep(this.random.below(300));
      const body = { text: prompt.text, external_id: prompt.name };
      const message = await this.#insist('POST', `/tasks/${taskId}/messages`, body);
      Object.assign(prompt, { taskId, messageId: message.id });
    }
  }

  /** Launches at a steady rate until `isOver`, and waits for every acknowledgement. */
  async launchUntil(isOver) {
    const pending = new Set();
    let failure;
    let dueMs = performance.now();
    while (!isOver() && !failure) {
      if (pending.size < MAX_UNACKNOWLEDGED) {
        const name = `launch-${++this.launches}`;
        const work =
          this.random.below(4) === 0 ? this.#launchUnderLimit(name) : this.#converse(name);
        pending.add(work);
        work.catch((error) => (failure = error)).then(() => pending.delete(work));
      }
      dueMs += 1000 / this.launchesPerSecond;
      await sleep(dueMs - performance.now());
    }
    await Promise.all(pending);
    assert.ifError(failure);
  }

  /** A failed task keeps its WIP slot until a person deals with it. This one archives it. */
  async archiveFailuresUntil(isOver) {
    while (!isOver()) {
      for (const workflowId of Object.values(this.#targets)) {
        const route = `/tasks?workflow_id=${workflowId}&has_error=true`;
        const { tasks } = await this.#insist('GET', route);
        await Promise.all(tasks.map(({ id }) => this.#insist('POST', `/tasks/${id}/archive`, {})));
      }
      await sleep(TIDY_PERIOD_MS);
    }
  }
}
