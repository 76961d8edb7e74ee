// PostgreSQL for the benchmark: a private server for a peer, and a connection that is cheap to ask.
import { spawn } from 'node:child_process';
import readline from 'node:readline';

import { temporaryFolder } from '../support/paths.js';
import { initdb, startDatabaseServer } from '../support/postgres.js';

const SETTINGS = {
  fsync: 'on',
  synchronous_commit: 'on',
  shared_buffers: '256MB',
  max_wal_size: '4GB',
  max_connections: 200,
  jit: 'off',
};

/** Its log has files as small as those of `slipway up`, so no peer's commits stall for longer. */
export async function startPostgres() {
  const folder = temporaryFolder('postgres');
  await initdb(folder, { durable: true, extraFlags: ['--wal-segsize=2'] });
  return startDatabaseServer(SETTINGS, folder);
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
