// Schemathesis against a stack of its own, in a network namespace that has only loopback.
// The operator can define commands, so that pass has no launcher and nothing can run. The pass that
// has one uses an admin's token, which can start only the agent and the repository set up here.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { PROJECT_DIR, PlainStack, Repository, waitFor } from '../support/index.js';

const [schemathesis, seconds] = process.argv.slice(2);
const FOLDER = path.join(PROJECT_DIR, 'build/fuzz/runs/api');
const CONFIGURATION = fs.readFileSync(new URL('schemathesis.toml', import.meta.url), 'utf8');

async function fuzz(name, api, { settings = '', flags = [] }) {
  const configuration = path.join(FOLDER, `${name}.toml`);
  fs.writeFileSync(configuration, `${CONFIGURATION}\n${settings}\n`);
  const args = ['--config-file', configuration, 'run', `${api.url}/openapi.json`, ...flags];
  args.push('--header', `Authorization: Bearer ${api.token}`);
  args.push('--max-time', String(Math.ceil(seconds / 2)));
  args.push(...(process.env.SLIPWAY_SCHEMATHESIS_FLAGS?.split(' ') ?? []));
  const child = spawn(schemathesis, args, { cwd: FOLDER, stdio: 'inherit' });
  const [status] = await once(child, 'exit');
  return status === 0;
}

async function addFixtures(stack) {
  const agent = await stack.addInstantAgent();
  await stack.api.patch('/workspaces/default', { default_agent_profile_id: agent.id });
  const repository = await stack.addRepository(Repository.origin().url);
  const task = await stack.launch(agent, 'Go.', {
    repositories: [{ repository_id: repository.id }],
  });
  await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
  return task;
}

const stack = new PlainStack();
let passed = false;
try {
  assert.deepEqual(Object.keys(os.networkInterfaces()), ['lo'], 'use tests/fuzz/run api');
  fs.mkdirSync(FOLDER, { recursive: true });
  await stack.start();
  const task = await addFixtures(stack);
  const admin = await stack.api.asRole('admin', 'default');
  const keeping = ['delete_task', 'archive_task', 'update_token', 'delete_token'];
  const adminPassed = await fuzz('admin', admin, {
    settings: `[parameters]\n"path.task_id" = "${task.id}"`,
    flags: keeping.flatMap((name) => ['--exclude-operation-id', name]),
  });

  await stack.end(stack.services('launcher')[0]);
  await waitFor('the launcher to be gone', () => stack.services('launcher').length === 0);
  passed = (await fuzz('operator', stack.api, {})) && adminPassed;
} finally {
  fs.writeFileSync(path.join(FOLDER, 'log'), stack.logs());
  await stack.close();
}
process.exit(passed ? 0 : 1);
