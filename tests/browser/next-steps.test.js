// On a phone, each screen of the main job leads to the next.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Repository, startStack, useStack } from '../support/index.js';
import { PHONE, button, card, field, region, useBrowser } from './support/browser.js';
import { inspect } from './support/checks.js';

const stack = await useStack();
const { api } = stack;
const open = await useBrowser(stack);
const agent = await stack.addAgent();
const origin = Repository.origin();
await stack.addRepository(Repository.origin().url, { name: 'another' });
const repository = await stack.addRepository(origin.url, { name: 'billing' });

const link = (page, name) => page.getByRole('link', { name, exact: true });

async function finishedTask(prompt) {
  const repositories = [{ repository_id: repository.id }];
  const task = await stack.launch(agent, prompt, { repositories });
  return api.waitForTask(task.id, { workflow_step_name: 'Review' });
}

async function commitAndPush(page) {
  await button(page, 'Commit').click();
  await field(page, 'Your name').fill('A Reviewer');
  await field(page, 'Your email').fill('reviewer@example.invalid');
  await button(page.getByRole('dialog'), 'Commit').click();
  await button(page, 'Push').click();
}

test('a turn that has ended leads to its files, and those to the push', async (t) => {
  const task = await finishedTask('@write hello.txt hello');
  const [{ branch }] = task.repositories;
  const page = await open(t, `/?preview=${task.id}`, { size: PHONE });

  await link(page, 'Review 1 changed file').waitFor();
  await inspect(page, 'turn-ended');
  await link(page, 'Review 1 changed file').click();
  await page.locator('.diff-added', { hasText: '+hello' }).waitFor();
  await button(page, 'Commit and push…').click();
  await page.getByRole('tabpanel').getByText(branch, { exact: true }).waitFor();
  await commitAndPush(page);

  await page.getByText('Every commit is on the remote.').waitFor();
  assert.match(origin.git('show', `${branch}:hello.txt`), /^hello/);
});

test('a push that is no fast-forward is handed to the agent with one tap', async (t) => {
  const task = await finishedTask('@write hello.txt hello');
  const [{ branch }] = task.repositories;
  origin.commitTo(branch, { 'theirs.txt': 'theirs\n' });
  const page = await open(t, `/tasks/${task.id}?tab=pr`, { size: PHONE });
  await commitAndPush(page);

  await button(page, 'Ask the agent to merge it').click();

  await region(page, 'Transcript')
    .getByText(new RegExp(`You said: .*${branch}.*merge it`))
    .waitFor();
});

test('a new task says when it has no repository, and the next starts with the last one', async (t) => {
  const page = await open(t, '/', { size: PHONE });
  await button(page, 'New task').click();
  await page.getByText('No repository is chosen').waitFor();
  await button(page, 'Add a repository').click();
  await field(page, 'Repository').selectOption('billing');
  await field(page, 'Prompt').fill('The first');
  await button(page, 'Save for later').click();
  await card(page, 'The first').waitFor();

  await page.reload();
  await button(page, 'New task').click();

  assert.equal(await field(page, 'Repository').inputValue(), repository.id);
});

test("an agent's error is shown to the operator, and others get the command for it", async (t) => {
  const chatter = '@stderr starting up\n'.repeat(30);
  const launched = await stack.launch(agent, `${chatter}@error -32603 the widget is jammed`);
  const task = await api.waitForTask(launched.id, { state: 'failed' });
  const { stamp } = task.sessions[0].error;
  const { token } = await api.asRole('member');

  const operator = await open(t, `/tasks/${task.id}`, { size: PHONE });
  const member = await open(t, `/tasks/${task.id}`, { size: PHONE, token });

  const failure = (page) => page.getByRole('article', { name: 'Session failure' });
  await failure(operator).getByText('Read the error below').waitFor();
  await failure(operator).getByText('the widget is jammed').waitFor();
  const [abovePx, belowPx] = await failure(operator)
    .locator('pre')
    .evaluate((box) => [box.scrollTop, box.scrollHeight - box.scrollTop - box.clientHeight]);
  assert.ok(abovePx > 0 && belowPx <= 1, 'the output opens at its end');
  await inspect(operator, 'failure-output');
  await failure(member).getByText(`slipway failure-output ${stamp}`).waitFor();
  assert.doesNotMatch(await failure(member).innerText(), /jammed/);
});

test('a first task leads to setting up a repository, and the board follows its card', async (t) => {
  const fresh = await startStack(t);
  await fresh.addAgent();
  const page = await open(t, '/', { size: PHONE, url: fresh.url, token: fresh.token });
  await button(page, 'New task').click();
  await field(page, 'Prompt').fill('Begin\n@ask write a file');

  await link(page, 'Set up a repository').click();
  await button(page, 'New repository').click();
  await field(page, 'Name').fill('billing');
  await field(page, 'Address').fill(origin.url);
  await field(page, 'Address').press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await link(page, 'Board').click();
  await button(page, 'New task').click();
  await field(page, 'Repository').waitFor();
  await button(page, 'Start agent').click();
  await button(page, 'Allow').click();
  await button(page, 'Move from Review').waitFor();
  await button(page, 'Close preview').click();

  await card(region(page, 'Review'), 'Begin').waitFor();
  const steps = page.getByRole('navigation', { name: 'Steps' });
  await steps.getByRole('button', { name: 'In Progress' }).click();
  await card(page, 'Begin').waitFor({ state: 'hidden' });
});
