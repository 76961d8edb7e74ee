// What the tests of real agents share. Importing it fails outside a loopback-only network.
import assert from 'node:assert/strict';
import os from 'node:os';
import path from 'node:path';

import { PROJECT_DIR, Repository, childrenOf, temporaryFolder } from '../support/index.js';

assert.deepEqual(
  Object.keys(os.networkInterfaces()),
  ['lo'],
  'real agents run only where there is no network: use tests/interop/run',
);

export const PACKAGES_DIR = path.join(PROJECT_DIR, 'tests/interop/node_modules');

/** The options of a stack whose only agent is one of agents.js, talking to the stand-in model. */
export function withAgent(agent, model) {
  // Codex will not put its sandbox's helpers in a home that is inside the temporary folder.
  const env = model ? { ...agent.variables(model.url), TMPDIR: temporaryFolder('tmp') } : {};
  return { programs: [path.join(PACKAGES_DIR, '.bin', agent.program)], env };
}

/** A user's clone of this project, on a branch. */
export function cloneProject() {
  const clone = new Repository(PROJECT_DIR).clone();
  clone.git('checkout', '-B', 'main');
  return clone;
}

/** All that a user could notice in their clone. */
export function snapshot(clone) {
  return {
    head: clone.git('symbolic-ref', 'HEAD'),
    refs: clone.git('for-each-ref'),
    files: clone.git('status', '--porcelain', '--ignored'),
    worktrees: clone.git('worktree', 'list'),
    configuration: clone.read('.git/config'),
  };
}

/** Starts `slipway run` in the clone, and returns the program and its task's id. */
export async function startRun(stack, clone, args) {
  const run = stack.startCli(['run', ...args], { cwd: clone.path });
  const [, taskId] = await run.waitForOutput(/Task ([0-9a-f-]{36})/);
  return { run, taskId };
}

/** Starts the default agent on a new task. */
export function launch(api, description, repository) {
  const repositories = repository ? [{ repository_id: repository.id }] : [];
  return api.post('/tasks', { description, repositories, start_agent: true });
}

/** Waits until the task rests without a failure, and returns it. */
export async function finish(api, task) {
  const settled = await api.waitUntilSettled(task.id);
  assert.equal(settled.status_summary?.active_error, undefined);
  return settled;
}

/** Waits until the task rests, which must be with a failure, and returns that. */
export async function failureOf(api, task) {
  const settled = await api.waitUntilSettled(task.id);
  assert.equal(settled.state, 'failed');
  return settled.status_summary.active_error;
}

export function descendantsOf(pid) {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child.pid)]);
}
