// The four services as plain processes, each on a host of its own, with the bus over TCP.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { Api } from '../support/api.js';
import { FakeAgent } from '../support/fake-agent.js';
import { isolatedEnvironment, program, temporaryFolder, uniqueName } from '../support/paths.js';
import { newSecrets, replicaSettings, settingVariables } from '../support/plain-stack.js';
import { Program } from '../support/processes.js';
import { SERVICES } from '../support/stack.js';
import { waitFor } from '../support/wait.js';
import { addHost } from './network.js';

const PORT = 8400;
const TROUBLE =
  /^.*(ERROR: \w+Sanitizer|runtime error:|Assertion .* failed|releasing its sockets).*/m;

class Replica {
  /** Each time that it ran, as a Program. */
  runs = [];
  #stopped = new Set();

  constructor(service, name, host) {
    Object.assign(this, { service, name, host, address: `${host.address}:${PORT}` });
  }

  get log() {
    return this.runs.map((run) => run.output).join('');
  }

  start() {
    const command = [program(`slipway-${this.service}`), '--instance', this.name];
    this.runs.push(new Program('nsenter', this.host.enter(command), { env: this.env, input: '' }));
  }

  async waitUntilServing() {
    if (this.service === 'launcher') {
      await this.runs.at(-1).waitForOutput(/registered as launcher/);
    }
  }

  signal(name) {
    this.runs.at(-1).signal(name);
  }

  async stop(signal) {
    const run = this.runs.at(-1);
    if (!run.exit) {
      this.#stopped.add(run);
      run.signal(signal);
      await run.finished();
    }
  }

  *troubles() {
    for (const run of this.runs) {
      const wasKilled = ['SIGKILL', 'SIGTERM', 'SIGINT'].includes(run.exit.signal);
      if (!this.#stopped.has(run) || !(wasKilled || run.exit.status === 0)) {
        yield `${this.name} ended with ${JSON.stringify(run.exit)}:\n${run.output.slice(-2000)}`;
      }
    }
    yield* this.log.match(TROUBLE)?.slice(0, 1) ?? [];
  }
}

export class Deployment {
  folder = temporaryFolder('deployment');
  #replicas = [];

  /**
   * It stops with the test `t`, which fails if a service ended unasked. `settings` are named as for
   * a Stack. `launcher_dir` suits only one replica.
   */
  static async start(t, database, { replicas = 1, services = SERVICES, settings = {} } = {}) {
    const deployment = Object.assign(new Deployment(), { database });
    for (const service of services) {
      for (let number = 1; number <= replicas; number++) {
        deployment.#replicas.push(new Replica(service, `${service}-${number}`, await addHost()));
      }
    }
    await deployment.#configure({ database_url: database.url, ...settings });
    deployment.#replicas.forEach((replica) => replica.start());
    t.after(() => deployment.#close());
    await deployment.#waitUntilReady();
    return deployment;
  }

  replicas(service) {
    return this.#replicas.filter((replica) => replica.service === service);
  }

  async #configure({ database_url: databaseUrl, ...settings }) {
    const base = isolatedEnvironment(this.folder);
    const secrets = await newSecrets();
    const engines = this.replicas('workflow-engine').map(({ address }) => address);
    for (const replica of this.#replicas) {
      const { service, name, address } = replica;
      const folder = path.join(this.folder, name);
      const own = replicaSettings(service, { secrets, databaseUrl, address, engines, folder });
      replica.env = { ...base, ...settingVariables({ ...own, ...settings }) };
    }
    const clientOf = ({ address }) => new Api(`http://${address}`, secrets.SLIPWAY_OPERATOR_TOKEN);
    this.gateways = this.replicas('gateway').map(clientOf);
    [this.api] = this.gateways;
  }

  async #waitUntilReady() {
    const explain = () => this.#replicas.map(({ log }) => log);
    const takesChanges = (api) =>
      api.request('POST', '/workspaces', { name: uniqueName('probe') }).then(
        (reply) => reply.status === 201,
        () => false,
      );
    for (const api of this.gateways) {
      await waitFor('a gateway to take changes', () => takesChanges(api), { explain });
    }
    await Promise.all(this.#replicas.map((replica) => replica.waitUntilServing()));
  }

  /** Creates a task, and starts a FakeAgent of its own on it. */
  async launch(description, fields) {
    const agent = new FakeAgent();
    const profile = { name: uniqueName('agent'), command: agent.command, env: agent.env };
    await this.api.post('/agent-profiles', profile);
    const body = { description, agent_profile_id: profile.name, start_agent: true, ...fields };
    return { agent, task: await this.api.post('/tasks', body) };
  }

  async #close() {
    await Promise.all(this.replicas('launcher').map((replica) => replica.stop('SIGINT')));
    await Promise.all(this.#replicas.map((replica) => replica.stop('SIGINT')));
    for (const { name, log } of this.#replicas) {
      fs.writeFileSync(path.join(this.folder, `${name}.log`), log);
    }
    const troubles = this.#replicas.flatMap((replica) => [...replica.troubles()]);
    // A test that has already failed would hide this.
    troubles.forEach((trouble) => console.error(trouble));
    assert.equal(troubles.length, 0, 'a service ended unasked, or reported a fault');
  }
}
