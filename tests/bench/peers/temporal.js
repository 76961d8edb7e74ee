// Temporal, a workflow engine: its development server, and a worker behind the HTTP front in node/.
import path from 'node:path';

import { temporaryFolder } from '../../support/paths.js';
import { freePorts } from '../../support/ports.js';
import { Program, outputOf, run } from '../../support/processes.js';
import { waitFor } from '../../support/wait.js';
import { ownCpuMs } from '../accounting.js';
import { startFront } from './front.js';
import { NODE_ENVIRONMENT, condaProgram, nodeCommand } from './tools.js';

const CLI_VERSION = '1.7.0';
const TUNING = { concurrency: 64, pool: 4, pollers: 8 };
const DYNAMIC_CONFIGURATION = [
  'frontend.enableServerVersionCheck=false',
  'system.enableEagerWorkflowStart=true',
  'frontend.rps=100000',
  'frontend.namespaceRPS=100000',
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
];

export const STORM_SHARE = 1 / 16;
// The server records the workflow's end after the board shows it.
export const AFTERMATH_MS = 50;

let bundleFile;

/** As in production, the workflow is bundled ahead, which keeps the bundler out of the worker. */
async function bundleWorkflow() {
  if (!bundleFile) {
    const file = path.join(temporaryFolder('bundle'), 'workflow.js');
    const [node, ...args] = await nodeCommand('temporal-bundle.js');
    await outputOf(node, [...args, file], { timeoutMs: Infinity });
    bundleFile = file;
  }
  return bundleFile;
}

async function startServer() {
  const temporal = await condaProgram('temporal', 'temporalio-cli', CLI_VERSION);
  const folder = temporaryFolder('temporal');
  const port = await freePorts();
  const address = `127.0.0.1:${port}`;
  // With a home of its own, it reads none of the user's settings for Temporal.
  const env = { HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: '1', GOGC: '400' };
  const flags = [
    '--headless',
    '--ip=127.0.0.1',
    `--port=${port}`,
    '--log-level=never',
    `--db-filename=${folder}/temporal.db`,
    '--sqlite-pragma=journal_mode=WAL',
    '--sqlite-pragma=synchronous=FULL',
    ...DYNAMIC_CONFIGURATION.map((value) => `--dynamic-config-value=${value}`),
  ];
  const server = new Program(temporal, ['server', 'start-dev', ...flags], { env });
  await server.waitForOutput(/Server: +\S+:\d+/);
  const describe = ['operator', 'namespace', 'describe', '-n', 'default', '--address', address];
  const isReady = async () => (await run(temporal, describe, { env })).status === 0;
  await waitFor('Temporal to start', isReady, { explain: () => server.output });
  return { server, address };
}

export async function start(agent) {
  const bundle = await bundleWorkflow();
  const { server, address } = await startServer();
  const front = await startFront({
    name: 'worker',
    command: await nodeCommand('temporal.js'),
    env: NODE_ENVIRONMENT,
    agent,
    tuning: { address, bundle, ...TUNING },
  });
  return {
    ...front,
    cpuMs: () => ({ server: ownCpuMs(server.pid), ...front.cpuMs() }),
    ownPids: () => [server.pid, ...front.ownPids()],
    async stop() {
      await front.stop();
      server.signal('SIGKILL');
      await server.finished();
    },
  };
}
