// Stands in for a container engine: each machine is a plain process with a network, host names and
// mounts of its own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { handOver, serverProgram } from '../support/postgres.js';
import { BIN_DIR, PROJECT_DIR, temporaryFolder, uniqueName } from '../support/paths.js';
import { Program, outputOf, run } from '../support/processes.js';
import { waitFor } from '../support/wait.js';

assert.ok(process.env.SLIPWAY_TEST_ISOLATED, 'run this through tests/support/isolate --machines');
fs.writeFileSync('/proc/sys/net/ipv4/ip_forward', '0');

const IS_ROOT = process.getuid() === 0;
const IMAGE_PATH = '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const EMPTIED = ['/home', '/run', '/var/lib'];

const quote = (word) => `'${String(word).replaceAll("'", "'\\''")}'`;
const shell = (...words) => words.map(quote).join(' ');
const ip = (lines, prefix = []) => {
  const [command, ...args] = [...prefix, 'ip', '-batch', '-'];
  return outputOf(command, args, { input: lines.join('\n') });
};

/** What the image has in /usr/local/bin. */
function copyPrograms() {
  const folder = temporaryFolder('image');
  const built = fs.readdirSync(BIN_DIR).filter((name) => name.startsWith('slipway'));
  const script = path.join(PROJECT_DIR, 'deploy/launcher-in-free-folder');
  for (const file of [...built.map((name) => path.join(BIN_DIR, name)), script]) {
    fs.copyFileSync(file, path.join(folder, path.basename(file)));
  }
  return folder;
}

/** A folder for a volume. Only under root do the machines have users of their own. */
export function volume({ owner, files = {} } = {}) {
  const folder = temporaryFolder('volume');
  Object.entries(files).forEach(([name, text]) => fs.writeFileSync(path.join(folder, name), text));
  if (IS_ROOT && owner) {
    fs.chownSync(folder, owner, owner);
  }
  return folder;
}

export class Site {
  machines = [];
  #networks = new Map();
  #programs = copyPrograms();
  #hosts = path.join(temporaryFolder('names'), 'hosts');

  /** Ends with the test. */
  constructor(t) {
    fs.writeFileSync(this.#hosts, '127.0.0.1 localhost\n');
    t.after(() => this.#close());
  }

  async addNetwork(name, { internal = false } = {}) {
    const bridge = uniqueName('net');
    const prefix = `10.77.${bridge.split('-')[1]}`;
    this.#networks.set(name, { bridge, prefix, internal, count: 1 });
    await ip([
      `link add name ${bridge} up type bridge`,
      `address add ${prefix}.1/24 dev ${bridge}`,
    ]);
  }

  /** Gives a machine its addresses, and adds them to each of its `names`. `start` then runs it. */
  add({ names = [], networks = ['default'] }) {
    const links = networks.map((name) => this.#networks.get(name));
    const addresses = links.map((network) => `${network.prefix}.${(network.count += 1)}`);
    const address = addresses.find((_, i) => !links[i].internal) ?? addresses[0];
    const machine = {
      hostname: uniqueName(names[0] ?? 'machine'),
      names,
      links,
      addresses,
      address,
    };
    fs.appendFileSync(this.#hosts, `${address} ${[machine.hostname, ...names].join(' ')}\n`);
    this.machines.push(machine);
    return machine;
  }

  /** For a further process on the network of a machine that has started. */
  addBeside(host) {
    const machine = { hostname: host.hostname, names: [], host };
    this.machines.push(machine);
    return machine;
  }

  /** `mounts` is {target: folder}. */
  async start(machine, spec) {
    const { command, env = {}, user, mounts = {}, readOnly = [], cwd = '/' } = spec;
    const identity = IS_ROOT ? [`--reuid=${user}`, `--regid=${user}`, '--clear-groups'] : [];
    const bind = (source, target) => shell('mount', '--no-mtab', '--bind', source, target);
    // Every source is in the temporary folder, so a volume at /tmp comes last.
    const targets = Object.keys(mounts).sort((a, b) => (a === '/tmp') - (b === '/tmp'));
    const script = [
      `set -e; echo connect me; read -r _; hostname ${machine.hostname}`,
      bind(this.#hosts, '/etc/hosts'),
      bind(this.#programs, '/usr/local/bin'),
      ...EMPTIED.map((folder) => `mount --no-mtab -t tmpfs -o mode=755 empty ${folder}`),
      ...targets.map((target) => `mkdir -p ${target}; ${bind(mounts[target], target)}`),
      ...readOnly.map((target) => `mount --no-mtab -o remount,bind,ro ${target}`),
      `cd ${cwd}`,
      `exec setpriv --no-new-privs --inh-caps=-all --ambient-caps=-all ${shell(...identity, ...command)}`,
    ];
    const network = machine.host ? this.within(machine.host) : ['unshare', '--net'];
    const [first, ...args] = [
      ...network,
      'unshare',
      '--mount',
      '--uts',
      'sh',
      '-c',
      script.join('\n'),
    ];
    machine.program = new Program(first, args, { cwd: '/', env: { PATH: IMAGE_PATH, ...env } });
    await machine.program.waitForOutput(/connect me/);
    if (!machine.host) {
      await this.#connect(machine);
    }
    machine.program.write('\n');
    return machine;
  }

  async #connect(machine) {
    const { links, addresses, program } = machine;
    const outside = links.flatMap(({ bridge }, i) => [
      `link add name ${uniqueName('cable')} up master ${bridge} type veth peer name eth${i} netns ${program.pid}`,
    ]);
    const inside = links.flatMap(({ prefix, internal }, i) => [
      `link set eth${i} up`,
      `address add ${addresses[i]}/24 dev eth${i}`,
      ...(internal ? [] : [`route add default via ${prefix}.1`]),
    ]);
    await ip(outside);
    await ip(['link set lo up', ...inside], this.within(machine));
  }

  /** The words that run a command on a machine's network. */
  within(machine) {
    return ['nsenter', `--net=/proc/${machine.program.pid}/ns/net`];
  }

  runWithin(machine, command) {
    const [first, ...args] = [...this.within(machine), ...command];
    return run(first, args);
  }

  /** Answers for the machines' names at Docker's own address, on one machine. */
  async serveNames(machine) {
    const script = new URL('name-server.js', import.meta.url).pathname;
    const [first, ...args] = [...this.within(machine), process.execPath, script, this.#hosts];
    machine.nameServer = new Program(first, args);
    await machine.nameServer.waitForOutput(/listening/);
  }

  /** What PostgreSQL's image does: a user with a password, and a database of the user's name. */
  async startPostgres(machine, { user, password, flags = [] }) {
    const folder = volume({ files: { password } });
    const { uid } = await handOver(folder);
    const cluster = ['--pgdata=data', `--username=${user}`, '--pwfile=password', '--no-sync'];
    const script = [
      shell(serverProgram('initdb'), ...cluster, '--auth=scram-sha-256', '--encoding=UTF8'),
      `echo 'CREATE DATABASE ${user}' | ${serverProgram('postgres')} --single -D data postgres`,
      "echo 'host all all all scram-sha-256' >> data/pg_hba.conf",
      `exec ${shell(serverProgram('postgres'), '-D', 'data', '-h', '*', '-k', '', '-F', ...flags)}`,
    ];
    const command = ['sh', '-ec', script.join('\n')];
    await this.start(machine, {
      command,
      user: uid,
      mounts: { '/run/pg': folder },
      cwd: '/run/pg',
    });
    const isReady = async () => (await run('pg_isready', ['--host', machine.address])).status === 0;
    await waitFor('PostgreSQL to start', isReady, { explain: () => machine.program.output });
  }

  logs() {
    const tail = ({ output }) => output.split('\n').slice(-12).join('\n');
    const started = this.machines.filter((machine) => machine.program);
    return started
      .map((machine) => `---- ${machine.hostname}\n${tail(machine.program)}`)
      .join('\n');
  }

  async #close() {
    const programs = this.machines.flatMap((one) => [one.nameServer, one.program]).filter(Boolean);
    for (const program of programs.reverse()) {
      program.signal('SIGTERM');
      await program.finished();
    }
  }
}
