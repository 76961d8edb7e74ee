// The benchmark's launch on Temporal, with eager start and local activities: its path with the fewest
// writes on the server.
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

import { runAgent } from './agent.js';
import { openBoard } from './board.js';
import { configuration, serve } from './serve.js';

const taskQueue = 'launch';
const { address, agent, bundle, concurrency, pollers } = configuration;
const board = openBoard(configuration);

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
const connection = await NativeConnection.connect({ address });
const worker = await Worker.create({
  connection,
  taskQueue,
  workflowBundle: { codePath: bundle },
  activities: {
    enterProgress: board.enterProgress,
    runAgent: (prompt) => runAgent(agent, prompt),
    enterReview: board.enterReview,
  },
  maxConcurrentWorkflowTaskExecutions: concurrency,
  maxConcurrentLocalActivityExecutions: concurrency,
  maxConcurrentWorkflowTaskPolls: pollers,
  maxCachedWorkflows: 2 * concurrency,
});
const running = worker.run();

const client = new Client({ connection });
serve(board, (task) =>
  client.workflow.start('launch', {
    taskQueue,
    workflowId: task.id,
    args: [task],
    requestEagerStart: true,
  }),
);
await running;
