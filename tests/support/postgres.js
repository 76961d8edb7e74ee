// What it takes to run a PostgreSQL server of one's own.
import fs from 'node:fs';
import path from 'node:path';

import { temporaryFolder } from './paths.js';
import { freePorts } from './ports.js';
import { Program, outputOf, run } from './processes.js';
import { waitFor } from './wait.js';

const VERSIONS_DIR = '/usr/lib/postgresql';

/** Also for clients: those on Debian's PATH are scripts that take five times as long to start. */
export function serverProgram(name) {
  return `${VERSIONS_DIR}/${Math.max(...fs.readdirSync(VERSIONS_DIR))}/bin/${name}`;
}

/** As options of `spawn`. PostgreSQL refuses to run as root. */
export async function serverUser() {
  if (process.getuid() !== 0) {
    return {};
  }
  const uid = Number(await outputOf('id', ['-u', 'postgres']));
  const gid = Number(await outputOf('id', ['-g', 'postgres']));
  return { uid, gid };
}

/** Gives a file or folder to the server's user, and returns that user. */
export async function handOver(file) {
  const user = await serverUser();
  if (user.uid) {
    await outputOf('chown', ['--recursive', `${user.uid}:${user.gid}`, file]);
  }
  return user;
}

/** Makes a cluster with PostgreSQL's own settings, in a folder that is empty. */
export async function initdb(folder, { durable = false, extraFlags = [] } = {}) {
  const flags = ['-D', folder, '-U', 'slipway', '-A', 'trust', '-E', 'UTF8', '--locale=C'];
  flags.push(...extraFlags);
  const options = { cwd: folder, ...(await handOver(folder)) };
  await outputOf(serverProgram('initdb'), [...flags, ...(durable ? [] : ['--no-sync'])], options);
}

export function copyCluster(from, to) {
  return outputOf('cp', ['--archive', '--no-target-directory', from, to]);
}

/** Where tests/run keeps an empty cluster of this kind: `up` or `plain`. Else nothing. */
export function readyCluster(kind) {
  const folder = process.env.SLIPWAY_TEST_CLUSTERS;
  return folder && path.join(folder, kind);
}

export async function acceptsConnections(url) {
  return (await run(serverProgram('pg_isready'), ['--dbname', url])).status === 0;
}

/** A server on loopback, as {pid, url, stop}. `folder` may have data already, from a backup. */
export async function startDatabaseServer(settings, folder = temporaryFolder('postgres')) {
  fs.chmodSync(folder, 0o700);
  const options = { cwd: folder, ...(await handOver(folder)) };
  if (!fs.existsSync(path.join(folder, 'PG_VERSION'))) {
    await initdb(folder, { durable: settings.fsync !== 'off' });
  }
  const port = await freePorts();
  const all = { listen_addresses: '127.0.0.1', unix_socket_directories: '', port, ...settings };
  const flags = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const server = new Program(serverProgram('postgres'), ['-D', folder, ...flags], options);
  const url = `postgres://slipway@127.0.0.1:${port}/postgres`;
  const isReady = () => acceptsConnections(url);
  await waitFor('PostgreSQL to start', isReady, { explain: () => server.output });
  const stop = () => {
    server.signal('SIGQUIT');
    return server.finished();
  };
  return { pid: server.pid, url, stop };
}
