// The benchmark's launch on Graphile Worker.
import { Logger, run } from 'graphile-worker';

import { runAgent } from './agent.js';
import { openBoard } from './board.js';
import { configuration, serve } from './serve.js';

// One statement commits the tasks together with their jobs.
const CREATE = `WITH created AS (
    INSERT INTO tasks (id, prompt, state)
    SELECT id, text, 'Backlog' FROM unnest($1::uuid[], $2::text[]) AS given (id, text)
    RETURNING id, prompt AS text)
  SELECT count(*) FROM graphile_worker.add_jobs(array(
    SELECT ('launch', to_json(created), NULL, NULL, NULL, NULL, NULL, NULL)::graphile_worker.job_spec
    FROM created))`;

const board = openBoard(configuration);

async function launch(task) {
  await board.enterProgress(task);
  await board.enterReview({ id: task.id, text: await runAgent(configuration.agent, task.text) });
}

await run({
  noHandleSignals: true,
  logger: new Logger(() => (level, message) => level === 'error' && console.error(message)),
  taskList: { launch },
  preset: {
    worker: {
      connectionString: configuration.url,
      concurrentJobs: configuration.concurrency,
      maxPoolSize: configuration.pool,
      localQueue: { size: configuration.localQueue },
      completeJobBatchDelay: configuration.completeDelayMs,
      failJobBatchDelay: 0,
    },
  },
});
serve(board, board.writer('create', CREATE));
