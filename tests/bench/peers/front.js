// What the other systems have in common: a board of one table, behind processes that serve HTTP.
// Such a process prints `port N`, creates a task for each POST, and answers a GET with the number of
// launches that it has finished.
import assert from 'node:assert/strict';

import { Api } from '../../support/api.js';
import { Program } from '../../support/processes.js';
import { ownCpuMs, reapedCpuMs, sum, treeCpuMs } from '../accounting.js';
import { connect, startPostgres } from '../postgres.js';

const SCHEMA = `CREATE TABLE tasks (
  id uuid PRIMARY KEY, prompt text NOT NULL, state text NOT NULL, reply text
) WITH (fillfactor = 70)`;

async function startProcess([file, ...args], configuration, env) {
  const server = new Program(file, [...args, JSON.stringify(configuration)], { env });
  const port = Number((await server.waitForOutput(/^port (\d+)\n/m))[1]);
  return { server, port, api: new Api(`http://127.0.0.1:${port}`) };
}

/** Runs `command` with its configuration as a last argument, and gives what measure.js asks for. */
export async function startFront({ name, command, agent, tuning, processes = 1, env }) {
  const postgres = await startPostgres();
  const database = connect(postgres.url);
  await database.ask(SCHEMA);
  const configuration = { url: postgres.url, agent: agent.command[0], ...tuning };
  const fronts = [];
  // One at a time, because the first creates the system's own tables.
  while (fronts.length < processes) {
    fronts.push(await startProcess(command, configuration, { ...env, ...agent.env }));
  }
  const ports = fronts.map(({ port }) => port);
  const pids = fronts.map(({ server }) => server.pid);
  const finishedBy = async ({ api }) => Number((await api.fetch('GET', '/finished')).text);

  return {
    endpoint: { port: ports[0], ports, path: '/tasks', body: (prompt) => ({ prompt }) },
    countFinished: async () => sum(await Promise.all(fronts.map(finishedBy))),
    cpuMs: () => ({
      [name]: sum(pids.map(ownCpuMs)),
      agents: sum(pids.map(reapedCpuMs)),
      postgres: treeCpuMs(postgres.pid),
    }),
    ownPids: () => pids,
    async verify(posted) {
      const counts = await database.ask(`SELECT count(*),
        count(*) FILTER (WHERE state = 'Review' AND reply = 'done') FROM tasks`);
      assert.equal(counts, `${posted}|${posted}`, 'every task must be in Review with its reply');
    },
    async stop() {
      database.close();
      for (const { server } of fronts) {
        server.signal('SIGKILL');
        await server.finished();
      }
      await postgres.stop();
    },
  };
}
