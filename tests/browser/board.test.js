// Moving, finding and paging tasks, and changing the settings.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { addCrowd } from '../support/crowd.js';
import { Repository, useStack } from '../support/index.js';
import { addWorkflow } from '../support/workflows.js';
import {
  button,
  card,
  countAppBytes,
  field,
  region,
  useBrowser,
  waitForCount,
} from './support/browser.js';

const stack = await useStack();
const { api } = stack;
const open = await useBrowser(stack);

async function submit(page, verb) {
  await button(page.getByRole('dialog'), verb).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

test('a card moves by drag and by keyboard, and a full step says why it waits', async (t) => {
  await api.patch('/workflows/Kanban/steps/Review', { wip_limit: 1 });
  await api.post('/tasks', { title: 'dragged' });
  await api.post('/tasks', { title: 'keyed', workflow_step_id: 'Done' });
  const page = await open(t, '/');
  const review = region(page, 'Review');

  await card(page, 'dragged').dragTo(review);
  await card(review, 'dragged').focus();
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('Shift+ArrowLeft');

  await card(review, 'keyed').getByText('Step is full · #1 in line').waitFor();
  assert.match(await review.getByRole('heading').innerText(), /1 \/ 1\s+\+1 queued/);
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').getByRole('heading', { name: 'keyed' }).waitFor();
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press('o');
  await page.getByRole('tab', { name: 'Plan' }).waitFor();
  await button(page, 'Move from Review').click();
  await button(page, 'Move to Done').click();
  await page.getByText('Completed').waitFor();
});

test('a long column is paged, and search and filters reach beyond its page', async (t) => {
  const member = await api.asRole('member');
  await member.post('/tasks', { title: 'pile: my own' });
  await api.post('/tasks', {
    title: 'pile: broken',
    workflow_step_id: 'Backlog',
    description: 'no agent',
    start_agent: true,
  });
  await Promise.all(
    Array.from({ length: 35 }, (_, n) => api.post('/tasks', { title: `pile ${n}` })),
  );
  const page = await open(t, '/', { token: member.token });
  const cards = region(page, 'Backlog').locator('.card');

  await waitForCount(cards, 30);
  await button(page, 'Older').click();
  await card(page, 'my own').waitFor();
  await page.keyboard.press('/');
  await page.keyboard.type('PILE 34');
  await waitForCount(page.locator('.card'), 1);
  await page.getByRole('searchbox').fill('pile');
  await button(page, 'Mine').click();
  await card(page, 'my own').waitFor();
  await button(page, 'Needs me').click();
  await page.getByText('No task matches').waitFor();
  await button(page, 'Mine').click();
  await card(page, 'broken').getByText('Failed').waitFor();
  await waitForCount(page.locator('.card'), 1);
});

test('a workflow is edited, exported, and imported again under another name', async (t) => {
  const page = await open(t, '/settings/workflows');
  await button(page, 'New workflow').click();
  await field(page, 'Name').fill('Triage');
  await field(page, 'Steps').fill('Inbox\nSorted');
  await submit(page, 'Create');
  await button(page, 'Edit Inbox').click();
  await field(page, 'WIP limit').fill('4');
  await button(page.getByRole('group', { name: 'When a turn ends' }), 'Add an action').click();
  await field(page, 'Action').selectOption('move_to_step');
  await field(page, 'Target step').selectOption({ label: 'Sorted' });
  await submit(page, 'Save');
  await page.getByText('When a turn ends, move to Sorted.').waitFor();
  await button(page, 'Move Sorted up').click();
  await button(page, 'Move Inbox up').waitFor();

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    button(region(page, 'Triage'), 'Export').click(),
  ]);
  const text = fs.readFileSync(await download.path(), 'utf8').replace('Triage', 'Copy');
  await button(page, 'Import').click();
  await field(page, 'File').setInputFiles({
    name: 'a.yml',
    mimeType: 'text/yaml',
    buffer: Buffer.from(text),
  });
  await submit(page, 'Import');

  await page.getByText('Created Copy').waitFor();
  const [sorted, inbox] = (await api.get('/workflows/Copy')).steps;
  assert.deepEqual([inbox.wip_limit, inbox.on_turn_complete[0].workflow_step_id], [4, sorted.id]);
});

test('a refused form says why and keeps its text, and an edit keeps hidden variables', async (t) => {
  const page = await open(t, '/settings/repositories');
  await button(page, 'New repository').click();
  await field(page, 'Name').fill('app');
  await field(page, 'Address').fill(Repository.origin().url);
  await field(page, 'Default branch').fill('a..b');
  await button(page, 'Create').click();
  await page.getByRole('alert').getByText('default_branch').waitFor();
  await field(page, 'Default branch').fill('main');
  await submit(page, 'Create');
  assert.equal((await api.get('/repositories/app')).default_branch, 'main');

  await page.getByRole('link', { name: 'Agents' }).click();
  await button(page, 'New profile').click();
  await field(page, 'Name').fill('mine');
  await field(page, 'Command').fill('my-agent\n--two words');
  await field(page, 'Environment').fill('KEY=a=b');
  await submit(page, 'Create');
  await button(page, 'Edit mine').click();
  await field(page, 'Model').fill('large');
  await submit(page, 'Save');
  const { command, env_names, model } = await api.get('/agent-profiles/mine');
  assert.deepEqual([command, env_names, model], [['my-agent', '--two words'], ['KEY'], 'large']);
});

test('a new token signs in by its link, and is signed out when revoked', async (t) => {
  const page = await open(t, '/settings/tokens');
  await button(page, 'New token').click();
  await field(page, 'Name').fill('guest');
  await submit(page, 'Create');
  const guest = await open(t, '/', { token: null });
  await guest.goto(await field(page, 'Sign-in link').inputValue());
  await button(guest, 'New task').waitFor();
  assert.equal(guest.url(), `${stack.url}/`);

  await button(page, 'Revoke guest').click();
  await submit(page, 'Revoke');

  await guest.getByText('It may have been revoked').waitFor();
});

test("a prompt survives Escape, and is saved in the operator's chosen workspace", async (t) => {
  await api.post('/workspaces', { name: 'second' });
  const page = await open(t, '/');
  await button(page, 'Account').click();
  await field(page, 'Workspace').selectOption({ label: 'second' });
  await button(page, 'Create the first task').click();
  await field(page, 'Prompt').fill('elsewhere');

  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press('n');
  await submit(page, 'Save for later');

  await card(page, 'elsewhere').getByText('Not started').waitFor();
  assert.equal((await api.get('/tasks?workspace_id=second')).total, 1);
});

test('a key that follows Escape before the dialog has told of its closing is not lost', async (t) => {
  const page = await open(t, '/');
  await button(page, 'New task').click();
  await field(page, 'Prompt').fill('in a hurry');

  await page.getByRole('dialog').evaluate(async (dialog) => {
    const { body, defaultView } = dialog.ownerDocument;
    const told = new Promise((resolve) => dialog.addEventListener('close', resolve));
    dialog.requestClose();
    await Promise.resolve();
    body.dispatchEvent(new defaultView.KeyboardEvent('keydown', { key: 'n', bubbles: true }));
    await told;
  });

  await submit(page, 'Save for later');
  assert.equal((await api.get('/tasks?search=hurry')).total, 1);
});

test('two tabs stay on tasks of different workspaces', async (t) => {
  await api.post('/workspaces', { name: 'abroad' });
  const here = await api.post('/tasks', { title: 'here' });
  const there = await api.post('/tasks', { title: 'there', workspace_id: 'abroad' });
  const first = await open(t, `/tasks/${here.id}`);
  const heading = await first.getByRole('heading', { name: 'here', exact: true }).elementHandle();

  const second = await first.context().newPage();
  await second.goto(`${stack.url}/tasks/${there.id}`);
  await second.getByRole('banner').getByText('abroad').waitFor();

  // The theme is shared, so once it has arrived, so has all that was stored before it.
  await button(second, 'Account').click();
  await field(second, 'Theme').selectOption('dark');
  await first.locator('html[data-theme=dark]').waitFor();
  assert.ok(await heading.evaluate((element) => element.isConnected));
});

test('an open board follows steps that are added and deleted', async (t) => {
  const workflow = await addWorkflow(api, { Kept: {}, Doomed: {} });
  const page = await open(t, '/');
  await field(page, 'Workflow').selectOption(workflow.id);
  await region(page, 'Doomed').waitFor();

  await api.post(`${workflow.path}/steps`, { name: 'Added' });
  await workflow.addTask('Added', { title: 'newcomer' });
  await card(region(page, 'Added'), 'newcomer').waitFor();
  await api.delete(`${workflow.path}/steps/Doomed`);
  await button(page, 'Mine').click();

  await region(page, 'Doomed').waitFor({ state: 'detached' });
  await card(page, 'newcomer').waitFor();
});

test('the first load is under 100 kB', async (t) => {
  const page = await open(t, '/');
  await button(page, 'New task').waitFor();

  const bytes = await page.evaluate(countAppBytes);

  assert.ok(bytes > 0 && bytes < 100_000, `${bytes} bytes`);
});

test('a search goes on past more tasks than one request looks at', async (t) => {
  await api.post('/workspaces', { name: 'crowded' });
  const member = await api.asRole('member', 'crowded');
  await member.post('/tasks', { title: 'the needle' });
  await addCrowd(stack, await member.post('/tasks', { title: 'hay' }));

  const page = await open(t, '/?search=needle', { token: member.token });

  await card(page, 'the needle').waitFor();
  await page.getByRole('searchbox').fill('hay');
  await region(page, 'Backlog').getByText('30+', { exact: true }).waitFor();
});

test('among many changed files, no diff opens by itself', async (t) => {
  const { id } = await stack.addRepository(Repository.origin().url);
  const script = '@shell for n in $(seq 101); do echo new > $n.txt; done';
  const repositories = [{ repository_id: id }];
  const flow = await addWorkflow(api, { Working: {} });
  const placed = { repositories, workflow_id: flow.id };
  const task = await stack.launch(await stack.addAgent(), script, placed);
  await api.waitUntilSettled(task.id);

  const page = await open(t, `/tasks/${task.id}?tab=files`);

  await button(page, 'Show more files').waitFor();
  assert.equal(await page.locator('.file details[open]').count(), 0);
  await page.locator('.file summary').first().click();
  await page.locator('.diff-added').waitFor();
});
