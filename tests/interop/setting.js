// What the tests of real agents share. Importing it fails outside a loopback-only network.
import assert from 'node:assert/strict';
import os from 'node:os';
import path from 'node:path';

import { PROJECT_DIR, Repository } from '../support/index.js';

assert.deepEqual(
  Object.keys(os.networkInterfaces()),
  ['lo'],
  'real agents run only where there is no network: use tests/interop/run',
);

export const PACKAGES_DIR = path.join(PROJECT_DIR, 'tests/interop/node_modules');

/** The options of a stack whose default agent is Claude, talking to the stand-in model. */
export function withClaude(model) {
  return {
    programs: [path.join(PACKAGES_DIR, '.bin/claude-agent-acp')],
    env: {
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: 'stand-in',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
    },
  };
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
