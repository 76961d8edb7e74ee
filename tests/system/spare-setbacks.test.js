// Work done ahead of a launch that hangs, is interrupted, or is turned off.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts } from '../support/checkouts.js';
import { Repository, isAlive, run, temporaryFolder, useStack, waitFor } from '../support/index.js';
import { spareFolders, waitForSpares } from '../support/spares.js';

const stack = await useStack({
  settings: { start_timeout_s: 3, spare_min_free_mb: 1, launcher_slots: 8, lease_s: 12 },
  args: ['--no-early-start'],
});
const { api } = stack;
const REVIEWED = { workflow_step_name: 'Review' };

test('a launch stops the writing of a spare checkout, and none of it is used', async () => {
  const held = path.join(temporaryFolder(), 'held');
  const holdOnce = `test -e ${held} || { echo $$ > ${held}.new; mv ${held}.new ${held}; exec sleep 60; }`;
  const smudge = `case $PWD in */spares/*) ${holdOnce};; esac; cat`;
  await run('git', ['config', '--global', 'filter.hold.smudge', smudge], { env: stack.env });
  const files = { '.gitattributes': 'z.txt filter=hold\n', 'a.txt': 'first\n', 'z.txt': 'last\n' };
  const repository = await stack.addRepository(Repository.origin({ files }).url);
  const checkouts = await Checkouts.on(stack);
  await checkouts.run({ repository });
  await waitFor('the spare to be half written', () => fs.existsSync(held));

  const { checkout } = await checkouts.run({ repository });

  assert.equal(checkout.read('z.txt'), 'last\n');
  await waitFor('the filter to end', () => !isAlive(Number(fs.readFileSync(held, 'utf8'))));
  await waitForSpares(api, 'checkout', 1);
  const [spare, ...others] = spareFolders(checkout);
  assert.equal(fs.readFileSync(path.join(spare, 'z.txt'), 'utf8'), 'last\n');
  assert.deepEqual(others, []);
});

test('with --no-early-start an agent is born in a checkout that is set up', async () => {
  const agent = await stack.addAgent({ on: { start: '@shell cat made' } });
  // Ample time for an agent that was started too early to show itself.
  const log = path.join(agent.folder, 'log.jsonl');
  const setup_command = `timeout 1 sh -c 'until grep -qs initialize ${log}; do sleep 0.05; done'; echo yes > made`;
  const { id } = await stack.addRepository(Repository.origin().url, { setup_command });

  const task = await stack.launch(agent, 'hello', { repositories: [{ repository_id: id }] });

  await api.waitForTask(task.id, REVIEWED);
  assert.deepEqual(
    agent.log({ event: 'shell' }).map(({ stdout }) => stdout),
    ['yes\n'],
  );
});

test('a spare agent that hangs is killed and replaced unseen', async () => {
  const agent = await stack.addAgent({ sessionEnvironment: true });
  await stack.launch(agent, 'hello');
  const spare = await agent.waitFor({ event: 'initialize', cwd: '/' });
  process.kill(spare.pid, 'SIGSTOP');

  const task = await stack.launch(agent, 'hello');

  await api.waitForTask(task.id, REVIEWED);
  assert.ok(!isAlive(spare.pid));
  assert.equal(agent.prompts().length, 2);
  assert.deepEqual(await api.messages(task.id, 'error'), []);
});
