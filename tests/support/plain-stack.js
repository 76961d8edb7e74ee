// The services as plain processes over TCP, as Compose, Helm and systemd run them: no `slipway up`.
import path from 'node:path';

import { Api } from './api.js';
import { program, temporaryFolder } from './paths.js';
import {
  acceptsConnections,
  copyCluster,
  initdb,
  readyCluster,
  serverProgram,
  serverUser,
} from './postgres.js';
import { freePorts } from './ports.js';
import { Program, outputOf } from './processes.js';
import { SERVICES, Stack, startForTests } from './stack.js';
import { waitFor } from './wait.js';

/** What `slipway secrets` prints, by variable. */
export async function newSecrets() {
  return JSON.parse(await outputOf(program('slipway'), ['secrets', '--json']));
}

/** Settings named like flags, as variables. One that is undefined is left out. */
export function settingVariables(settings) {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => [`SLIPWAY_${name.toUpperCase()}`, String(value)]),
  );
}

/**
 * The settings of one replica. It listens at `address`, unless it is a launcher: that one keeps its
 * files in `folder`, and dials `engines`.
 */
export function replicaSettings(service, { secrets, databaseUrl, address, engines, folder }) {
  if (service === 'launcher') {
    const token = secrets.SLIPWAY_JOIN_TOKEN;
    return { launcher_dir: folder, engines: engines.join(','), join_token: token };
  }
  const shared = { database_url: databaseUrl, bus_secret: secrets.SLIPWAY_BUS_SECRET };
  return service === 'gateway'
    ? { ...shared, listen: address, operator_token: secrets.SLIPWAY_OPERATOR_TOKEN }
    : { ...shared, bus_listen: address };
}

/** A Stack whose replicas a test adds and ends one by one. Nothing restarts them. */
export class PlainStack extends Stack {
  /** Every replica ever started, each a Program with `service`, `settings` and `address`. */
  started = [];
  gateways = [];
  #postgres;

  /** `counts` gives the replicas of each service to begin with; 1 by default. `durable` turns fsync on. */
  constructor({ counts = {}, durable = false, ...options } = {}) {
    super(options);
    this.counts = counts;
    this.durable = durable;
  }

  async start() {
    this.secrets = await newSecrets();
    this.token = this.secrets.SLIPWAY_OPERATOR_TOKEN;
    await this.startDatabase();
    for (const service of SERVICES) {
      for (let i = 0; i < (this.counts[service] ?? 1); i++) {
        await this.add(service);
      }
    }
    [this.api] = this.gateways;
    this.url = this.api.url;
    Object.assign(this.env, { SLIPWAY_URL: this.url, SLIPWAY_TOKEN: this.token });
    await this.waitUntilReady();
    return this;
  }

  async startDatabase() {
    if (!this.#postgres) {
      const folder = temporaryFolder('postgres');
      const user = await serverUser();
      this.#postgres = { folder, options: { cwd: folder, ...user }, port: await freePorts() };
      const ready = readyCluster('plain');
      await (ready ? copyCluster(ready, folder) : initdb(folder));
    }
    const { folder, options, port } = this.#postgres;
    const flags = ['-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    flags.push('-c', `fsync=${this.durable}`);
    this.#postgres.server = new Program(serverProgram('postgres'), flags, options);
    const isReady = () => acceptsConnections(this.databaseUrl);
    await waitFor('PostgreSQL to start', isReady, { explain: () => this.#postgres.server.output });
  }

  stopDatabase() {
    this.#postgres.server.signal('SIGINT');
    return this.#postgres.server.finished();
  }

  get databasePid() {
    return this.#postgres.server.pid;
  }

  get databaseUrl() {
    return `postgres://slipway@127.0.0.1:${this.#postgres.port}/postgres`;
  }

  /** Starts a replica. `settings` override the usual ones; a launcher is told of one engine only. */
  async add(service, settings = {}) {
    const instance = `${service}-${this.started.length + 1}`;
    const address = settings.listen ?? settings.bus_listen ?? `127.0.0.1:${await freePorts()}`;
    const usual = replicaSettings(service, {
      secrets: this.secrets,
      databaseUrl: this.databaseUrl,
      address,
      engines: [this.services('workflow-engine')[0]?.address],
      folder: path.join(this.folder, instance),
    });
    const all = { instance, ...usual, ...this.settings, ...settings };
    const env = { ...this.env, SLIPWAY_TOKEN: undefined, ...settingVariables(all) };
    const replica = new Program(program(`slipway-${service}`), [], { env, input: '' });
    this.started.push(Object.assign(replica, { service, settings: all, address }));
    if (service === 'gateway' && !this.gateways.some(({ url }) => url === `http://${address}`)) {
      this.gateways.push(new Api(`http://${address}`, this.token));
    }
    return replica;
  }

  /** Starts a launcher, and waits until it has registered. Its `id` is then known. */
  async addLauncher(settings) {
    return this.#registered(await this.add('launcher', settings));
  }

  async #registered(launcher) {
    [, launcher.id] = await launcher.waitForOutput(/registered as launcher ([0-9a-f-]+)/);
    return launcher;
  }

  /** Ends a replica, and returns how it ended. */
  end(replica, signal = 'SIGINT') {
    replica.signal(signal);
    return replica.finished();
  }

  /** The living replicas, or those of one service. */
  services(service) {
    return this.started.filter((each) => !each.exit && (!service || each.service === service));
  }

  async waitUntilReady() {
    await Promise.all(this.services('launcher').map((launcher) => this.#registered(launcher)));
    const isReady = async (api) => (await api.fetch('GET', '/readyz').catch(() => ({}))).status;
    for (const api of this.gateways) {
      await waitFor('the gateway to be ready', async () => (await isReady(api)) === 200);
    }
  }

  logs(service = '') {
    const chosen = this.started.filter((replica) => replica.service.startsWith(service));
    return chosen.map((replica) => replica.output).join('');
  }

  logTails() {
    return this.started.map((each) => each.output.split('\n').slice(-15).join('\n')).join('\n');
  }

  async close() {
    await Promise.all(this.services('launcher').map((replica) => this.end(replica)));
    const endings = await Promise.all(this.services().map((replica) => this.end(replica)));
    await this.stopDatabase();
    await super.close();
    const crashed = this.started.filter(({ exit }) => exit.signal && exit.signal !== 'SIGKILL');
    const failed = [...crashed, ...endings.filter(({ status }) => status !== 0)];
    if (failed.length > 0) {
      throw new Error(`a replica ended badly:\n${failed[0].output}`);
    }
  }
}

/** Like useStack and startStack: `registerCleanUp` is `after`, or a test's own. */
export function usePlainStack(options, registerCleanUp) {
  return startForTests(options, registerCleanUp, PlainStack);
}
