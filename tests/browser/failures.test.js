// How failures show, and every way to recover from one, at each width.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { GitHub, Repository, startStack, useStack } from '../support/index.js';
import {
  DESKTOP,
  PHONE,
  SIZES,
  button,
  card,
  field,
  openTab,
  region,
  useBrowser,
  waitForCount,
} from './support/browser.js';
import { startCable } from './support/cable.js';
import { assertFits } from './support/checks.js';
import { addExampleView } from './support/example-view.js';

const LONG = 'long'.repeat(45);

const github = await GitHub.start();
const stack = await useStack({ settings: github.settings });
const { api } = stack;
const [open, view, agent] = await Promise.all([
  useBrowser(stack),
  addExampleView(stack),
  stack.addInstantAgent(),
]);
const origin = Repository.origin();
['release-1', `release-${LONG}`].forEach((branch) => origin.git('branch', branch));
const hosted = await github.register(stack, origin);
hosted.add({ state: 'merged' });

const strip = (page) => region(page, 'Task failure');
const stripButton = (page) => strip(page).getByRole('alert').getByRole('button');

async function failing(creation) {
  return api.waitForTask((await creation).id, { state: 'failed' });
}

function missingBase() {
  const repositories = [hosted.row({ base_branch: `gone-${LONG}` })];
  return failing(stack.launch(agent, 'go', { title: LONG, repositories }));
}

const GATED = { description: 'go', repositories: [hosted.row({ pr_number: 1 })] };

async function recoverWith(page, action) {
  await stripButton(page).click();
  await button(page, action).click();
}

async function assertRelaunched(page, task, base) {
  await strip(page).waitFor({ state: 'detached' });
  await region(page, 'Transcript').getByText('done', { exact: true }).waitFor();
  assert.equal((await api.get(`/tasks/${task.id}`)).repositories[0].base_branch, base);
}

for (const size of SIZES) {
  test(`a missing base is replaced by the default or a picked branch at ${size.width} px`, async (t) => {
    const [first, second] = await Promise.all([missingBase(), missingBase()]);
    const page = await open(t, `/?preview=${first.id}`, { size });
    await waitForCount(strip(page), 1);
    await stripButton(page).click();
    await assertFits(page);
    const box = await strip(page).getByRole('dialog').boundingBox();
    const isDrawer = box.width === size.width && Math.round(box.y + box.height) === size.height;
    assert.equal(isDrawer, size !== DESKTOP);
    await button(page, 'Use the default branch').click();
    await assertRelaunched(page, first, 'main');

    await page.goto(`${stack.url}/tasks/${second.id}`);
    await recoverWith(page, 'Pick a base branch');
    await waitForCount(page.getByRole('listbox').getByRole('option'), 3);
    await field(page, 'Base branch').fill('longlong');
    await waitForCount(page.getByRole('listbox').getByRole('option'), 1);
    await assertFits(page);
    await page.getByRole('listbox').getByRole('option').click();
    await button(page, 'Launch from this branch').click();
    await assertRelaunched(page, second, `release-${LONG}`);
  });

  test(`a task without sessions shows its failure, and is marked done at ${size.width} px`, async (t) => {
    const placed = {
      agent_profile_id: agent.id,
      workflow_step_id: 'In Progress',
      auto_start: true,
    };
    const task = await failing(api.post('/tasks', { ...GATED, ...placed }));
    assert.deepEqual(task.sessions, []);
    const page = await open(t, `/tasks/${task.id}`, { size });

    await waitForCount(page.getByText(task.status_summary.task_error.message), 1);
    await recoverWith(page, 'Mark review done');

    await strip(page).waitFor({ state: 'detached' });
    await api.waitForTask(task.id, { state: 'completed' });
  });

  test(`a task's failure shows once on every tab, beside a session's, at ${size.width} px`, async (t) => {
    const crasher = await stack.addAgent({ on: { 'session/new': '@exit 3' } });
    const { id } = await failing(stack.launch(crasher, 'go', GATED));
    await api.post(`/tasks/${id}/move`, { workflow_step_id: 'Review' });
    await api.post(`/tasks/${id}/move`, { workflow_step_id: 'In Progress' });
    const task = await api.waitForTask(id, {
      status_summary: { task_error: { category: 'pr_already_closed' } },
    });
    const page = await open(t, `/tasks/${id}`, { size, otherOrigins: [view.origin] });

    for (const tab of ['Plan', 'Files', 'PR', 'Commands', 'History', crasher.name]) {
      await openTab(page, tab);
      await waitForCount(page.getByText(task.status_summary.task_error.message), 1);
      const [above, below] = await Promise.all([
        strip(page).boundingBox(),
        page.getByRole('tabpanel').boundingBox(),
      ]);
      assert.ok(above.y + above.height <= below.y, tab);
    }
    await page
      .getByRole('article', { name: 'Session failure' })
      .getByText(task.sessions[0].error.message)
      .waitFor();
    await waitForCount(button(page, 'Retry'), 1);
    await assertFits(page);

    // The turn is held, since its end would take the task out of the step that failed.
    crasher.configure({ on: { 'session/prompt': '@say retried\n@wait' } });
    await button(page, 'Retry').click();
    await page.getByText('retried', { exact: true }).waitFor();
    await page.reload();
    await page.getByRole('article', { name: 'Past failure' }).waitFor();
    assert.equal(await button(page, 'Retry').count(), 0);
    assert.equal(await strip(page).count(), 1);
    crasher.release();
  });
}

for (const size of [DESKTOP, PHONE]) {
  test(`a stale stamp refreshes the view, says why and retries nothing at ${size.width} px`, async (t) => {
    const task = await missingBase();
    const cable = await startCable(t, stack);
    const page = await open(t, `/tasks/${task.id}`, { size, url: cable.url });
    await stripButton(page).click();
    await page.route('**/events?*', (route) => route.abort());
    cable.unplug();
    cable.plug();
    await page.getByText('Reconnecting').waitFor();
    const error_stamp = task.status_summary.task_error.stamp;
    await api.post(`/tasks/${task.id}/recover`, {
      action: 'pick_base_branch',
      base_branch: 'also-gone',
      error_stamp,
    });
    await api.waitForTask(task.id, {
      status_summary: { task_error: { message: /also-gone/, recovering: false } },
    });

    await button(page, 'Use the default branch').click();

    await page.getByText('had already changed or been resolved, so nothing was retried').waitFor();
    await stripButton(page).getByText('also-gone').waitFor();
    await assertFits(page);
    const recoveries = (await api.history(task.id)).filter(
      ({ kind }) => kind === 'recovery_started',
    );
    assert.deepEqual(
      recoveries.map(({ detail }) => detail),
      ['pick_base_branch'],
    );
  });
}

test('each failed attempt is an entry, and the preview opens the session that has them', async (t) => {
  const crasher = await stack.addAgent({ on: { 'session/new': '@exit 3' } });
  const { id } = await failing(stack.launch(crasher, 'go'));
  const page = await open(t, `/?preview=${id}`);

  await button(page, 'Retry').click();

  await waitForCount(page.getByRole('article', { name: 'Past failure' }), 1);
  await waitForCount(page.getByRole('article', { name: 'Session failure' }), 1);
  await waitForCount(button(page, 'Retry'), 1);
  const { sessions } = await api.post(`/tasks/${id}/start`, {
    new_session: true,
    agent_profile_id: agent.id,
  });
  assert.equal(sessions[0].primary, false);
  await page.reload();
  await page.getByRole('article', { name: 'Session failure' }).waitFor();
});

test('an archived task offers no recovery, plan or drag', async (t) => {
  const task = await missingBase();
  await api.post(`/tasks/${task.id}/archive`);
  const page = await open(t, '/?show=archived');
  assert.equal(await card(page, LONG).getAttribute('draggable'), 'false');

  await page.goto(`${stack.url}/tasks/${task.id}?tab=plan`);
  await page.getByText('No plan yet').waitFor();

  assert.equal(await button(page, 'Write a plan').count(), 0);
  await stripButton(page).click();
  await button(page, 'Close').waitFor();
  assert.equal(await strip(page).getByRole('dialog').getByRole('button').count(), 1);
});

test('a viewer sees a failure, and is offered nothing that changes anything', async (t) => {
  const [task, viewer] = await Promise.all([missingBase(), api.asRole('viewer')]);
  const page = await open(t, `/tasks/${task.id}`, { token: viewer.token });
  const labels = (scope) =>
    scope
      .locator('button, select, textarea')
      .evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.role ?? one.textContent));

  await stripButton(page).click();

  assert.deepEqual(await labels(strip(page).getByRole('dialog')), ['Close']);
  assert.deepEqual(await labels(page.locator('.task-header, .session')), []);
  await page.goto(`${stack.url}/settings`);
  await button(page, 'Export').waitFor();
  assert.deepEqual(await labels(page.getByRole('main')), ['Export']);
  assert.equal(await page.getByRole('link', { name: 'Tokens' }).count(), 0);
});

test('a task whose launcher is gone starts afresh, at each width', async (t) => {
  const other = await startStack(t, { settings: { lease_s: 5 } });
  const instant = await other.addInstantAgent();
  const strand = async () => {
    const { id } = await other.launch(instant, 'go');
    await other.api.waitForTask(id, { state: 'waiting', sessions: [{ live: false }] });
    await other.sql("UPDATE tasks SET launcher_id = gen_random_uuid() WHERE id = :'id'", { id });
    await other.api.post(`/tasks/${id}/messages`, { text: 'go on' });
    return other.api.waitForTask(id, { state: 'failed' });
  };
  const tasks = await Promise.all(SIZES.map(strand));

  for (const [index, size] of SIZES.entries()) {
    const options = { size, url: other.url, token: other.token };
    const page = await open(t, `/tasks/${tasks[index].id}`, options);
    await recoverWith(page, 'Start afresh');
    await strip(page).waitFor({ state: 'detached' });
    await waitForCount(region(page, 'Transcript').getByText('done', { exact: true }), 2);
    await page.close();
  }
});
