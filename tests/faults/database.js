// PostgreSQL on hosts of its own: one server, or a primary with a synchronous standby.
import fs from 'node:fs';
import path from 'node:path';

import { temporaryFolder } from '../support/paths.js';
import { acceptsConnections, serverProgram, serverUser } from '../support/postgres.js';
import { Program, childrenOf, outputOf } from '../support/processes.js';
import { waitFor } from '../support/wait.js';
import { addHost } from './network.js';

const USER = await serverUser();
const FLAGS = ['--listen_addresses=*', '--unix_socket_directories=', '--max_connections=200'];
const PSQL = ['--no-psqlrc', '--quiet', '--tuples-only', '--no-align', '--set=ON_ERROR_STOP=1'];

export function urlOf(addresses, query = '') {
  return `postgres://slipway@${addresses.join(',')}/postgres${query}`;
}

export class Server {
  /** The postmaster, as a Program. */
  process;

  static async create(folder = temporaryFolder('postgres')) {
    const server = Object.assign(new Server(), { host: await addHost(), folder });
    server.data = path.join(folder, 'data');
    server.url = urlOf([server.host.address], '?connect_timeout=2');
    server.own(folder);
    return server;
  }

  own(folder) {
    if (USER.uid) {
      fs.chownSync(folder, USER.uid, USER.gid);
    }
  }

  #tool(name, args) {
    return outputOf(serverProgram(name), args, { cwd: this.folder, ...USER });
  }

  async initialise(options = []) {
    const usual = ['-U', 'slipway', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
    await this.#tool('initdb', ['-D', this.data, ...usual, ...options]);
    const rules = ['all', 'replication'].map((database) => `host ${database} all samenet trust\n`);
    fs.appendFileSync(path.join(this.data, 'pg_hba.conf'), rules.join(''));
    await this.start();
  }

  /** Starts as a new standby of that server. */
  async follow(primary) {
    fs.rmSync(this.data, { recursive: true, force: true });
    const options = ['--write-recovery-conf', '--checkpoint=fast', '--no-sync', '--no-manifest'];
    await this.#tool('pg_basebackup', ['-D', this.data, '-d', primary.url, ...options]);
    await this.start(['--wal_retrieve_retry_interval=100ms']);
  }

  async start(flags = []) {
    const user = USER.uid ? [`--setuid=${USER.uid}`, `--setgid=${USER.gid}`] : [];
    const command = [serverProgram('postgres'), '-D', this.data, ...FLAGS, ...flags];
    this.process = new Program('nsenter', this.host.enter([...user, ...command]), {
      cwd: this.folder,
    });
    const isReady = () => acceptsConnections(this.url);
    await waitFor('PostgreSQL to start', isReady, { explain: () => this.process.output });
  }

  /** SIGINT is a clean stop, and SIGQUIT a crash. */
  async stop(signal) {
    this.process.signal(signal);
    await this.process.finished();
  }

  /** As a power cut would, but for the disk's cache. */
  async kill() {
    this.process.signal('SIGSTOP');
    childrenOf(this.process.pid).forEach(({ pid }) => process.kill(pid, 'SIGKILL'));
    await this.stop('SIGKILL');
  }

  async sql(text) {
    return (
      await outputOf(serverProgram('psql'), [...PSQL, `--dbname=${this.url}`], { input: text })
    ).trim();
  }

  async rows(query) {
    return JSON.parse(await this.sql(`SELECT coalesce(json_agg(r), '[]') FROM (${query}) AS r`));
  }

  waitUntil(what, condition) {
    return waitFor(what, async () => (await this.sql(`SELECT ${condition}`)) === 't');
  }

  requireStandbys(names) {
    return this.sql(`ALTER SYSTEM SET synchronous_standby_names = '${names}';
                     SELECT pg_reload_conf()`);
  }
}

export class ServerPair {
  static async start() {
    const pair = new ServerPair();
    pair.primary = await Server.create();
    pair.standby = await Server.create();
    pair.hosts = [pair.primary.host, pair.standby.host];
    pair.addresses = pair.hosts.map((host) => host.address);
    await pair.primary.initialise();
    await pair.renewStandby();
    return pair;
  }

  /** Afterwards the standby has every commit, and so may be promoted. */
  async renewStandby() {
    await this.standby.follow(this.primary);
    await this.primary.requireStandbys('*');
    const isSynchronous = "EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')";
    await this.primary.waitUntil('a synchronous standby', isSynchronous);
    await this.primary.sql("SELECT pg_logical_emit_message(true, 'test', '')");
  }

  /** The primary must be dead. It is the standby afterwards, but is not started. */
  async promote() {
    [this.primary, this.standby] = [this.standby, this.primary];
    await this.primary.requireStandbys('');
    await this.primary.sql('SELECT pg_promote(wait => false)');
    await this.primary.waitUntil('the promotion', 'NOT pg_is_in_recovery()');
  }
}
