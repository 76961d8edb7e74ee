// PostgreSQL for the benchmark: a private server for a peer, and a connection that is cheap to ask.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';

import { temporaryFolder } from '../support/paths.js';
import { serverProgram, serverUser } from '../support/postgres.js';
import { Program, freePorts, outputOf, run } from '../support/processes.js';
import { waitFor } from '../support/wait.js';

const SETTINGS = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  fsync: 'on',
  synchronous_commit: 'on',
  shared_buffers: '256MB',
  max_wal_size: '4GB',
  max_connections: 200,
  jit: 'off',
};

async function handOver(folder) {
  const user = await serverUser();
  if (user.uid) {
    fs.chownSync(folder, user.uid, user.gid);
  }
  return user;
}

export async function startPostgres() {
  const folder = temporaryFolder('postgres');
  const options = { cwd: folder, ...(await handOver(folder)) };
  const cluster = ['-D', folder, '-U', 'bench', '-A', 'trust', '-E', 'UTF8', '--locale=C'];
  await outputOf(serverProgram('initdb'), cluster, options);

  const port = await freePorts();
  const flags = Object.entries({ ...SETTINGS, port }).map(([name, value]) => `--${name}=${value}`);
  const server = new Program(serverProgram('postgres'), ['-D', folder, ...flags], options);
  const url = `postgres://bench@127.0.0.1:${port}/postgres`;
  const isReady = async () => (await run('pg_isready', ['--dbname', url])).status === 0;
  await waitFor('PostgreSQL to start', isReady, { explain: () => server.output });
  const stop = () => {
    server.signal('SIGQUIT');
    return server.finished();
  };
  return { pid: server.pid, url, stop };
}

/** One lasting psql, since starting a process for each question would disturb the measurement. */
export function connect(url) {
  const args = ['--no-psqlrc', '--tuples-only', '--no-align', '--set=ON_ERROR_STOP=1'];
  const psql = spawn('psql', [...args, '--dbname', url], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = readline.createInterface({ input: psql.stdout })[Symbol.asyncIterator]();
  return {
    /** Runs a statement that prints one line, and returns that line. */
    async ask(statement) {
      psql.stdin.write(`${statement};\n`);
      const { value, done } = await lines.next();
      if (done) {
        throw new Error(`psql ended at: ${statement}`);
      }
      return value;
    },
    close: () => psql.stdin.end(),
  };
}
