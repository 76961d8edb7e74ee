// From a prompt to a pushed branch, by nothing but the commands that the CLI itself prints.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { GitHub, Repository, program, run, useStack } from '../support/index.js';

const github = await GitHub.start();
const stack = await useStack({ settings: github.settings });
const agent = await stack.addAgent();

const env = {
  ...stack.env,
  PATH: `${path.dirname(program('slipway'))}:${process.env.PATH}`,
  GIT_AUTHOR_NAME: 'Me',
  GIT_AUTHOR_EMAIL: 'me@example.invalid',
};

/** Types the printed command that matches into a shell, with a message for its placeholder. */
function type(output, pattern) {
  assert.match(output, pattern);
  const line = output.match(pattern)[0].replace('…', 'Add work');
  return run('sh', ['-c', line], { cwd: stack.home, env });
}

async function runPrompt(prompt, repositories) {
  const flags = repositories.flatMap((repository) => ['--repo', repository]);
  const result = await stack.cli(['run', prompt, '--agent', agent.name, ...flags]);
  assert.equal(result.status, 0, result.output);
  const task = await stack.api.get(`/tasks/${result.stderr.match(/Task ([0-9a-f-]{36})/)[1]}`);
  return { closing: result.stderr, task, branch: task.repositories[0].branch };
}

test('a run says what changed, and its commands review and push that', async () => {
  const origin = Repository.origin();
  const { closing, branch } = await runPrompt('@write work.txt work', [origin.url]);
  assert.match(closing, /Changed: +1 file, \+1 -0/);

  const diff = await type(closing, /slipway task diff .*/);
  const pushed = await type(closing, /slipway task push .*/);
  const again = await type(closing, /slipway task push .*/);

  assert.match(diff.stdout, /^\+work$/m);
  assert.match(pushed.stdout, /^Committed .*\nPushed /);
  assert.doesNotMatch(pushed.stderr, /pull request/);
  assert.equal(origin.git('log', '-1', '--format=%an %s', branch), 'Me Add work');
  assert.equal(again.status, 0, again.output);
  assert.match(again.stdout, /^Branch .* already/);
});

test('a run that changed nothing says so, and offers nothing to fetch', async () => {
  const { closing } = await runPrompt('@say an answer', [Repository.origin().url]);

  assert.match(closing, /Changed: +nothing\n$/);
  assert.doesNotMatch(closing, /task (diff|push|pull)/);
});

test('a run that undoes pushed work offers to push that too', async () => {
  const origin = Repository.origin();
  const { closing, task, branch } = await runPrompt('@write work.txt work', [origin.url]);
  await type(closing, /slipway task push .*/);

  const undone = await stack.cli(['run', '--task', task.id, '@shell rm work.txt']);
  await type(undone.stderr, /slipway task push .*/);

  assert.equal(origin.git('ls-tree', branch, 'work.txt'), '');
});

test('of several checkouts, the command pushes the one that changed', async () => {
  const origins = [Repository.origin(), Repository.origin()];
  const first = await stack.addRepository(origins[0].url);
  const second = await stack.addRepository(origins[1].url);
  const prompt = `@write ${second.name}/work.txt work`;
  const { closing, task } = await runPrompt(prompt, [first.name, second.name]);
  assert.equal(closing.match(/task push/g).length, 1);

  await type(closing, /slipway task push .*/);

  assert.match(origins[1].git('show', `${task.repositories[1].branch}:work.txt`), /^work/);
});

test('a push without a commit gives the command that makes one', async () => {
  const origin = Repository.origin();
  const { task, branch } = await runPrompt('@write work.txt work', [origin.url]);
  assert.equal((await stack.cli(['task', 'push', task.id, '--commit', ' '])).status, 2);
  assert.equal((await stack.cli(['task', 'push', task.id, '--commit', '…'])).status, 2);

  const refused = await stack.cli(['task', 'push', task.id]);
  const pushed = await type(refused.stderr, /slipway task push .*/);

  assert.deepEqual([refused.status, pushed.status], [1, 0]);
  assert.match(origin.git('show', `${branch}:work.txt`), /^work/);
});

test('with --json, a push that commits prints one object', async () => {
  const origin = Repository.origin();
  const { task, branch } = await runPrompt('@write work.txt work', [origin.url]);

  const result = await stack.cli(['task', 'push', task.id, '--commit', 'Work', '--json'], { env });

  assert.equal(JSON.parse(result.stdout).commit, origin.head(branch));
});

test('a commit leads to the push, and that to a pull request', async () => {
  const hosted = await github.register(stack, Repository.origin());
  const { task, branch } = await runPrompt('@write work.txt work', [hosted.row().repository_id]);

  const committed = await stack.cli(['task', 'commit', task.id, 'Add work'], { env });
  const pushed = await type(committed.stderr, /slipway task push .*/);
  await type(pushed.stderr, /slipway task pr .*/);

  assert.equal(hosted.pullRequests.at(-1).branch, branch);
  assert.doesNotMatch((await stack.cli(['task', 'push', task.id])).stderr, /pull request/);
});

test('a push that is no fast-forward gives the command that asks the agent to merge', async () => {
  const origin = Repository.origin();
  const { closing, branch } = await runPrompt('@write work.txt work', [origin.url]);
  origin.commitTo(branch, { 'theirs.txt': 'theirs\n' });

  const refused = await type(closing, /slipway task push .*/);
  const asked = await type(refused.stderr, /slipway run .*/);

  assert.equal(refused.status, 1);
  assert.match(asked.stdout, new RegExp(`You said: .*"${branch}".*merge it`));
});

test('a recovery that was chosen names its failure, and does not look like another', async () => {
  const flags = ['--agent', agent.name, '--repo', Repository.origin().url, '--base', 'gone'];
  const failed = await stack.cli(['run', '@say at last', ...flags]);

  const recovered = await type(failed.stderr, /slipway task recover \S+ retry_default .*/);

  assert.equal(recovered.stdout, 'at last\n');
  assert.match(recovered.stderr, /The failure was: base branch "gone"/);
  assert.doesNotMatch(recovered.stderr, /Failed/);
});
