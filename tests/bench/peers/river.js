// River, a job queue on PostgreSQL, behind the HTTP front in river/.
import assert from 'node:assert/strict';
import path from 'node:path';

import { Api } from '../../support/api.js';
import { PROJECT_DIR } from '../../support/paths.js';
import { Program, outputOf } from '../../support/processes.js';
import { ownCpuMs, reapedCpuMs, treeCpuMs } from '../accounting.js';
import { connect, startPostgres } from '../postgres.js';

// The fetch cooldown is the shortest that River allows.
const TUNING = { pool: 10, fetchCooldownMs: 1, pollMs: 10 };
const SCHEMA = `CREATE TABLE tasks (
  id uuid PRIMARY KEY, prompt text NOT NULL, state text NOT NULL, reply text
) WITH (fillfactor = 70)`;

async function build() {
  const binary = path.join(PROJECT_DIR, 'build/support/river');
  const options = { cwd: path.join(PROJECT_DIR, 'tests/bench/peers/river'), timeoutMs: Infinity };
  await outputOf('go', ['build', '-buildvcs=false', '-o', binary], options).catch((error) => {
    throw new Error(`could not build River, which needs Go 1.25 or later: ${error.message}`);
  });
  return binary;
}

export async function start(agent, concurrency) {
  const binary = await build();
  const postgres = await startPostgres();
  const database = connect(postgres.url);
  await database.ask(SCHEMA);
  const configuration = { url: postgres.url, agent: agent.command[0], concurrency, ...TUNING };
  const server = new Program(binary, [JSON.stringify(configuration)], { env: agent.env });
  const port = Number((await server.waitForOutput(/^port (\d+)\n/m))[1]);
  const api = new Api(`http://127.0.0.1:${port}`);

  return {
    endpoint: { port, path: '/tasks', body: (prompt) => ({ prompt }) },
    countFinished: async () => Number((await api.fetch('GET', '/finished')).text),
    cpuMs: () => ({
      river: ownCpuMs(server.pid),
      agents: reapedCpuMs(server.pid),
      postgres: treeCpuMs(postgres.pid),
    }),
    ownPids: () => [server.pid],
    async verify(posted) {
      const counts = await database.ask(`SELECT count(*),
        count(*) FILTER (WHERE state = 'Review' AND reply = 'done') FROM tasks`);
      assert.equal(counts, `${posted}|${posted}`, 'every task must be in Review with its reply');
    },
    async stop() {
      database.close();
      server.signal('SIGKILL');
      await server.finished();
      await postgres.stop();
    },
  };
}
