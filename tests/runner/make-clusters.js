// Makes, in the folder given, the empty databases that stacks copy in place of running initdb.
import path from 'node:path';

import { temporaryFolder } from '../support/paths.js';
import { copyCluster, initdb, serverProgram, serverUser } from '../support/postgres.js';
import { outputOf } from '../support/processes.js';
import { Stack } from '../support/stack.js';

/** The cluster that `slipway up` makes, less the schema: each stack still migrates for itself. */
async function makeClusterOfUp(target) {
  const stack = new Stack({ firstStart: true });
  try {
    await stack.start();
  } finally {
    await stack.close();
  }
  await copyCluster(stack.clusterDir, target);
  const input = 'DROP DATABASE postgres\nCREATE DATABASE postgres STRATEGY file_copy\n';
  const args = ['--single', '-D', target, '-c', 'exit_on_error=on', 'template1'];
  await outputOf(serverProgram('postgres'), args, { cwd: '/', input, ...(await serverUser()) });
}

async function makePlainCluster(target) {
  const draft = temporaryFolder('postgres');
  await initdb(draft);
  await copyCluster(draft, target);
}

const [folder] = process.argv.slice(2);
await Promise.all([
  makeClusterOfUp(path.join(folder, 'up')),
  makePlainCluster(path.join(folder, 'plain')),
]);
