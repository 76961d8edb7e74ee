import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after } from 'node:test';

import { Api } from './api.js';
import { FakeAgent } from './fake-agent.js';
import { FakeTerminal } from './fake-terminal.js';
import { InstantAgent } from './instant-agent.js';
import { isolatedEnvironment, program, temporaryFolder, uniqueName } from './paths.js';
import { copyCluster, readyCluster, serverProgram } from './postgres.js';
import { freePorts } from './ports.js';
import { Program, childrenOf, isAlive, outputOf, run } from './processes.js';
import { PATIENCE_MS, waitFor } from './wait.js';

export const SERVICES = ['gateway', 'workflow-engine', 'launcher', 'error-projector'];

const FAULT_REPORTS = [
  /^.*(ERROR: \w+Sanitizer|runtime error:|Assertion .* failed).*(\n.*){0,25}/m,
  // What `up` says of a service that dies before the stack has seen it, or fails to stop.
  /^.* [a-z-]+\/\d+ (was killed by signal (4|6|7|8|11)\b|.* while stopping|did not stop in time).*/m,
];
const TASK_TABLES = [
  'tasks',
  'task_repositories',
  'other_sessions',
  'other_prompts',
  'transcript',
  'history',
  'failure_states',
  'repositories',
];
const LOG_TAIL_LINES = 25;
const LOG_TAIL_WIDTH = 240;
const WATCH_INTERVAL_MS = 250;
const START_OPTIONS = { timeoutMs: 3 * PATIENCE_MS };

function findFile(folder, name) {
  const candidates = ['.', ...fs.readdirSync(folder)].map((part) => path.join(folder, part, name));
  return candidates.find((file) => fs.existsSync(file));
}

/** One `slipway up`, with its own PostgreSQL, home and ports. */
export class Stack {
  /** The running `slipway up`, as a Program. */
  up;
  #earlierOutput = '';
  #faults = [];
  #servicesByPid = new Map();
  #excusedPids = new Set();
  #watch;
  #readyCluster;

  /**
   * `settings` are named like flags: {lease_s: 2} sets SLIPWAY_LEASE_S. `env` and `args` go to
   * `slipway up` as they are. The data folder is the default one of the stack's home, so that the
   * CLI finds it by itself, unless `dataDir` is given. `programs` are put on its PATH. Under
   * tests/run, only a stack with `firstStart` has `up` make its own empty cluster.
   */
  constructor({
    replicas = 1,
    settings = {},
    env = {},
    args = [],
    programs = [],
    dataDir,
    firstStart,
  } = {}) {
    Object.assign(this, { replicas, settings, args });
    this.folder = temporaryFolder('stack');
    this.env = { ...isolatedEnvironment(this.folder), ...env };
    this.home = this.env.HOME;
    /** First on the stack's PATH. */
    this.pathDir = path.join(this.folder, 'bin');
    for (const file of programs) {
      fs.symlinkSync(file, path.join(this.pathDir, path.basename(file)));
    }
    this.dataDir = dataDir ?? path.join(this.env.XDG_DATA_HOME, 'slipway');
    this.clusterDir = path.join(this.dataDir, 'private/postgres/data');
    this.#readyCluster = firstStart ? undefined : readyCluster('up');
  }

  async #takeReadyCluster(env, args) {
    const hasOtherDatabase = env.SLIPWAY_DATABASE_URL || args.includes('--database-url');
    if (this.#readyCluster && !hasOtherDatabase && !fs.existsSync(this.dataDir)) {
      fs.mkdirSync(path.dirname(this.clusterDir), { recursive: true, mode: 0o700 });
      await copyCluster(this.#readyCluster, this.clusterDir);
    }
  }

  /** Starts on the same data and ports as before, if any. `settings` add to the earlier ones. */
  async start(settings = {}) {
    this.settings = { ...this.settings, ...settings };
    this.port ??= await freePorts(this.replicas);
    const env = { ...this.env };
    for (const [name, value] of Object.entries(this.settings)) {
      env[`SLIPWAY_${name.toUpperCase().replaceAll('-', '_')}`] = String(value);
    }
    const args = ['up', '--data-dir', this.dataDir, '--listen', `127.0.0.1:${this.port}`];
    args.push('--replicas', String(this.replicas), ...this.args);
    await this.#takeReadyCluster(env, args);
    this.#earlierOutput += this.up?.output ?? '';
    this.up = new Program(program('slipway'), args, { cwd: this.home, env, input: '' });

    [, this.token] = await this.up.waitForOutput(/\/#token=(\S+)\s/, START_OPTIONS);
    /** The operator's client of each gateway. */
    this.gateways = Array.from(
      { length: this.replicas },
      (_, replica) => new Api(`http://127.0.0.1:${this.port + replica}`, this.token),
    );
    [this.api] = this.gateways;
    this.url = this.api.url;
    this.#watch = setInterval(() => this.#noteNewServices(), WATCH_INTERVAL_MS).unref();
    await this.waitUntilReady();
    return this;
  }

  /** Waits until every replica runs, and every gateway says that a launch could. */
  async waitUntilReady() {
    const isReady = (api) =>
      api.fetch('GET', '/readyz').then(
        (reply) => reply.status === 200,
        () => false,
      );
    const probe = async () =>
      this.services().length === SERVICES.length * this.replicas &&
      (await Promise.all(this.gateways.map(isReady))).every(Boolean);
    await waitFor('the services to be ready', probe, { explain: () => this.services() });
  }

  /** Stops `up` with a signal, and returns how it ended. */
  async stop(signal = 'SIGTERM') {
    clearInterval(this.#watch);
    this.#noteCrashes();
    this.#watch = undefined;
    this.up.signal(signal);
    const result = await this.up.finished(START_OPTIONS);
    if (signal !== 'SIGKILL' && result.status !== 0) {
      this.#faults.push(`slipway up ended with ${result.signal ?? `status ${result.status}`}`);
    }
    return result;
  }

  async restart(settings) {
    await this.stop();
    return this.start(settings);
  }

  /** The living service processes, or those of one service, each as {service, pid, argv}. */
  services(service) {
    const all = childrenOf(this.up.pid)
      .map(({ pid, name, argv }) => ({ service: name.replace(/^slipway-/, ''), pid, argv }))
      .filter((child) => SERVICES.includes(child.service));
    all.forEach((child) => this.#servicesByPid.set(child.pid, child.service));
    return all.filter((child) => !service || child.service === service);
  }

  /** Finding children means reading all of /proc, which is needless while none is missing. */
  #noteNewServices() {
    const living = [...this.#servicesByPid.keys()].filter(isAlive);
    if (living.length < SERVICES.length * this.replicas) {
      this.services();
    }
  }

  /** Declares that the end of this service process is no crash. */
  excuse(pid) {
    this.#excusedPids.add(pid);
  }

  /** Signals one replica of a service, and returns its pid. */
  signal(service, signal, replica = 0) {
    const target = this.services(service)[replica];
    assert.ok(target, `replica ${replica} of the ${service} is not running`);
    if (signal !== 'SIGSTOP' && signal !== 'SIGCONT') {
      this.excuse(target.pid);
    }
    process.kill(target.pid, signal);
    return target.pid;
  }

  /** Kills one replica of a service, and waits until `up` has replaced it. */
  async kill(service, signal = 'SIGKILL', replica = 0) {
    const pid = this.signal(service, signal, replica);
    await waitFor(`the ${service} to end`, () => !isAlive(pid));
    await this.waitUntilReady();
  }

  #noteCrashes() {
    for (const [pid, service] of this.#servicesByPid) {
      if (!isAlive(pid) && !this.#excusedPids.has(pid)) {
        this.#faults.push(`the ${service} (pid ${pid}) ended unasked`);
      }
    }
    this.#servicesByPid.clear();
  }

  #logsByName() {
    const folder = path.join(this.dataDir, 'logs');
    const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
    const files = names.map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]);
    return [['up', this.#earlierOutput + (this.up?.output ?? '')], ...files];
  }

  /** The text of every log, or of those whose name starts with `service`. */
  logs(service = '') {
    const chosen = this.#logsByName().filter(([name]) => name.startsWith(service));
    return chosen.map(([, text]) => text).join('');
  }

  logTails() {
    const shorten = (line) => line.slice(0, LOG_TAIL_WIDTH);
    const tail = (text) => text.split('\n').slice(-LOG_TAIL_LINES).map(shorten).join('\n');
    return this.#logsByName()
      .filter(([name, text]) => text !== '' && name !== 'initdb.log')
      .map(([name, text]) => `---- ${name}\n${tail(text)}`)
      .join('\n');
  }

  get databaseUrl() {
    const given = this.settings.database_url ?? this.env.SLIPWAY_DATABASE_URL;
    return given ?? fs.readFileSync(findFile(this.dataDir, 'database-url'), 'utf8').trim();
  }

  /** Runs SQL and returns what psql printed. The text may name `variables` as :'name'. */
  async sql(text, variables = {}) {
    const args = ['--no-psqlrc', '--quiet', '--tuples-only', '--no-align'];
    for (const [name, value] of Object.entries({ ON_ERROR_STOP: 1, ...variables })) {
      args.push(`--set=${name}=${value}`);
    }
    args.push(`--dbname=${this.databaseUrl}`);
    return (await outputOf(serverProgram('psql'), args, { env: this.env, input: text })).trim();
  }

  /** The rows of a query, as objects. */
  async rows(query, variables) {
    const text = `SELECT coalesce(json_agg(found), '[]') FROM (${query}) AS found`;
    return JSON.parse(await this.sql(text, variables));
  }

  /** Waits until no agent runs, then gives a hash of each table that holds tasks. */
  async settledTaskTables() {
    const busy = 'SELECT 1 FROM tasks WHERE launcher_epoch <> 0';
    await waitFor('every agent to be gone', async () => (await this.sql(busy)) === '');
    const hashes = TASK_TABLES.map(
      (name) => `(SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM ${name} t)`,
    );
    return this.sql(`SELECT ${hashes.join(', ')}`);
  }

  #cliOptions({ env, ...options } = {}) {
    return { cwd: this.home, env: { ...this.env, ...env }, ...options };
  }

  /** Runs `slipway ARGS` as the stack's owner, and returns {status, stdout, stderr, output}. */
  cli(args, options) {
    return run(program('slipway'), args, this.#cliOptions(options));
  }

  /** Runs `slipway ARGS --json`, which must succeed, and returns what it printed, parsed. */
  async cliJson(args, options) {
    const all = [...args, '--json'];
    return JSON.parse(await outputOf(program('slipway'), all, this.#cliOptions(options)));
  }

  /** Starts `slipway ARGS` as a Program, to type into or signal. */
  startCli(args, options) {
    return new Program(program('slipway'), args, this.#cliOptions(options));
  }

  async #addProfile(agent, { env, ...fields } = {}) {
    const body = { name: uniqueName('agent'), command: agent.command, ...fields };
    agent.profile = await this.api.post('/agent-profiles', {
      ...body,
      env: { ...agent.env, ...env },
    });
    return Object.assign(agent, { id: agent.profile.id, name: agent.profile.name });
  }

  /** A FakeAgent with a profile of its own. `profile` has further fields of that profile. */
  addAgent({ profile, ...behaviour } = {}) {
    return this.#addProfile(new FakeAgent(behaviour), profile);
  }

  /** A FakeTerminal with a passthrough profile of its own. */
  addTerminal({ profile, ...behaviour } = {}) {
    const terminal = new FakeTerminal(behaviour);
    return this.#addProfile(terminal, { ...terminal.settings, ...profile });
  }

  /** An InstantAgent with a profile of its own, which ends the agent with each turn. */
  addInstantAgent({ profile, ...behaviour } = {}) {
    return this.#addProfile(new InstantAgent(behaviour), { idle_timeout_s: 0, ...profile });
  }

  /** Registers a path or URL as a repository. */
  addRepository(url, fields = {}) {
    return this.api.post('/repositories', { name: uniqueName('repository'), url, ...fields });
  }

  /** Creates a task and starts `agent` on it. */
  launch(agent, description, fields = {}) {
    const body = { description, agent_profile_id: agent.id, start_agent: true, ...fields };
    return this.api.post('/tasks', body);
  }

  /** Stops the stack, and throws if a service crashed unasked or a sanitizer reported. */
  async close() {
    if (this.#watch || (this.up && !this.up.exit)) {
      await this.stop();
    }
    const logs = this.logs();
    const reports = FAULT_REPORTS.flatMap((pattern) => logs.match(pattern)?.[0] ?? []);
    const faults = [...this.#faults, ...reports];
    if (faults.length > 0) {
      throw new Error(faults.join('\n'));
    }
  }
}

const stacksOfFile = [];

export async function startForTests(options, registerCleanUp, Kind = Stack) {
  const stack = new Kind(options);
  stacksOfFile.push(stack);
  registerCleanUp(async () => {
    try {
      await stack.close();
    } catch (error) {
      // Older versions of node:test overlook a hook that fails outside any test.
      process.exitCode = 1;
      fs.writeSync(process.stderr.fd, `${error.message}\n`);
      throw error;
    }
  });
  try {
    return await stack.start();
  } catch (error) {
    process.exitCode = 1;
    throw error;
  }
}

/** A stack for all the tests of a file: `const stack = await useStack()` at its top level. */
export function useStack(options) {
  return startForTests(options, after);
}

/** A stack for the one test whose context is `t`. */
export function startStack(t, options) {
  return startForTests(options, (cleanUp) => t.after(cleanUp));
}

process.prependListener('exit', () => {
  if (process.exitCode) {
    stacksOfFile.forEach((stack) => fs.writeSync(process.stderr.fd, `${stack.logTails()}\n`));
  }
});
