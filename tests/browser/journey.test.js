// The main job, from a prompt to a pull request, at each width.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { GitHub, Repository, useStack } from '../support/index.js';
import { SIZES, button, card, field, openTab, region, useBrowser } from './support/browser.js';
import { startCable } from './support/cable.js';
import { assertFits, inspect } from './support/checks.js';

const github = await GitHub.start();
const stack = await useStack({ settings: github.settings });
const { api } = stack;
const open = await useBrowser(stack);
const agent = await stack.addAgent();
const origin = Repository.origin();
origin.git('branch', 'develop');
const hosted = await github.register(stack, origin);

async function createThroughDialog(page, title, prompt) {
  await button(page, 'New task').click();
  await field(page, 'Prompt').fill(prompt);
  await field(page, 'Title').fill(title);
  await field(page, 'Base').fill('dev');
  await page.getByRole('option', { name: 'develop' }).click();
  await assertFits(page);
  await button(page, 'Start agent').click();
}

async function ship(page) {
  await openTab(page, 'PR');
  await button(page, 'Commit').click();
  await field(page, 'Your name').fill('A Reviewer');
  await field(page, 'Your email').fill('reviewer@example.invalid');
  await inspect(page, 'commit');
  await button(page.getByRole('dialog'), 'Commit').click();
  await button(page, 'Push').click();
  await button(page, 'Open pull request').click();
  await inspect(page, 'open-pull-request');
  await button(page.getByRole('dialog'), 'Open pull request').click();
  await page
    .getByRole('list', { name: 'Pull requests' })
    .getByText('Open', { exact: true })
    .waitFor();
}

for (const size of SIZES) {
  test(`a task goes from its prompt to a pull request at ${size.width} px`, async (t) => {
    const title = `Greet-${size.width}-${'long'.repeat(40)}`;
    const page = await open(t, '/', { size });
    const transcript = region(page, 'Transcript');

    await createThroughDialog(
      page,
      title,
      `@say **Looking**\n@wait ${size.width}\n@ask write a file\n@write hello.txt ${'wide'.repeat(80)}\n@say Written`,
    );
    await transcript.locator('strong', { hasText: /^Looking$/ }).waitFor();
    await button(page, 'Close preview').click();
    await card(page, title).getByText('Running').waitFor();
    agent.release(size.width);
    await card(page, title).getByText('Needs permission').waitFor();
    await assertFits(page);
    await card(page, title).click();
    await button(page, 'Allow').click();
    await transcript.getByText('Written', { exact: true }).waitFor();
    await assertFits(page);

    await page.getByRole('link', { name: 'Open task' }).click();
    await openTab(page, 'Files');
    await page.locator('.diff-added', { hasText: '+widewide' }).waitFor();
    await assertFits(page);
    await ship(page);
    await inspect(page, 'pull-request');

    const [
      {
        repositories: [row],
      },
    ] = (await api.get(`/tasks?search=${title}`)).tasks;
    const pull = hosted.pullRequests.at(-1);
    assert.deepEqual([pull.number, pull.branch, pull.base], [row.pr_number, row.branch, 'develop']);
    assert.equal(origin.git('log', '-1', '--format=%an', row.branch), 'A Reviewer');
    assert.match(origin.git('show', `${row.branch}:hello.txt`), /^widewide/);
  });

  test(`nothing is lost or doubled by a reload or a lost connection at ${size.width} px`, async (t) => {
    const [cut, end] = [`cut-${size.width}`, `end-${size.width}`];
    const task = await stack.launch(
      agent,
      `@say one-\n@wait ${cut}\n@say two-\n@wait ${end}\n@say three`,
      { title: cut },
    );
    const cable = await startCable(t, stack);
    const page = await open(t, `/?preview=${task.id}&search=${cut}`, { size, url: cable.url });
    const answer = (text) => region(page, 'Transcript').getByText(text, { exact: true }).waitFor();
    await answer('one-');
    await page.reload();
    await answer('one-');

    cable.unplug();
    await page.getByText('Reconnecting').waitFor({ state: 'attached' });
    agent.release(cut);
    await api.post('/tasks', { title: `${cut} meanwhile`, workflow_step_id: 'Done' });
    await api.waitForMessage(task.id, { text: 'one-two-' });
    await assertFits(page);
    cable.plug();

    await answer('one-two-');
    await card(page, `${cut} meanwhile`).waitFor({ state: 'attached' });
    agent.release(end);
    await answer('one-two-three');
    await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  });
}
