// Graphile Worker, a job queue on PostgreSQL, behind the HTTP front in node/.
import { startFront } from './front.js';
import { NODE_ENVIRONMENT, nodeCommand } from './tools.js';

// Starting an agent blocks Node's event loop, so one process would leave a core idle.
const PROCESSES = 2;
const TUNING = { concurrency: 128, pool: 10, localQueue: 500, completeDelayMs: 20 };

export const STORM_SHARE = 1 / 2;
export const AFTERMATH_MS = TUNING.completeDelayMs;

export async function start(agent) {
  return startFront({
    name: 'graphile',
    command: await nodeCommand('graphile.js'),
    env: NODE_ENVIRONMENT,
    agent,
    tuning: TUNING,
    processes: PROCESSES,
  });
}
