// The conversation, the plan, the terminal and plugin views.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { useStack } from '../support/index.js';
import { waitFor } from '../support/wait.js';
import { button, field, openTab, region, useBrowser, waitForCount } from './support/browser.js';
import { addExampleView } from './support/example-view.js';

const stack = await useStack();
const { api } = stack;
const [open, agent, view] = await Promise.all([
  useBrowser(stack),
  stack.addAgent(),
  addExampleView(stack),
]);

async function send(page, text) {
  await field(page, 'Message').fill(text);
  await page.keyboard.press('Enter');
  await page.locator('.bubble', { hasText: text }).waitFor();
  await page.waitForFunction(() => document.querySelector('textarea').value === '');
}

test('text from users and agents is never markup', async (t) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const links = '[script](javascript:alert(1)) ![picture](http://images.invalid/a.png) `<i>`';
  const task = await stack.launch(agent, `@tool ${markup}\n@say Look: ${markup} ${links}`, {
    title: markup,
  });
  const page = await open(t, `/?preview=${task.id}`);

  await page.getByRole('link', { name: 'picture' }).waitFor();

  assert.equal(
    await page.locator('.entry-agent').innerText(),
    `Look: ${markup} script picture <i>`,
  );
  assert.equal(await page.locator('img, b, i, a[href^=javascript]').count(), 0);
  await page.getByRole('heading', { name: markup }).waitFor();
});

test('messages queue behind a turn, can be withdrawn, and are held by a cancel', async (t) => {
  const task = await stack.launch(agent, '@say busy\n@hang');
  const page = await open(t, `/tasks/${task.id}`);
  await page.getByText('busy', { exact: true }).waitFor();

  await send(page, 'kept');
  await send(page, 'regretted');
  await button(page.locator('.bubble', { hasText: 'regretted' }), 'Withdraw').click();
  await page.getByText('Withdrawn').waitFor();
  const kept = page.locator('.bubble', { hasText: 'kept' });
  await kept.getByText('Queued').waitFor();
  await button(page, 'Cancel the turn').click();
  await kept.getByText('Held').waitFor();
  await button(page, 'Send 1 held message').click();

  await page.getByText('You said: kept').waitFor();
  await waitForCount(button(page, 'Withdraw'), 0);
  assert.deepEqual(agent.prompts({ text: /regretted/ }), []);
});

test('a long transcript opens at its end, and is read back through a bounded window', async (t) => {
  const tools = Array.from({ length: 330 }, (_, n) => `@tool step-${n + 1}`);
  const task = await stack.launch(agent, tools.join('\n'), { title: 'long' });
  await api.waitUntilSettled(task.id);
  const page = await open(t, `/tasks/${task.id}`);
  const transcript = region(page, 'Transcript');
  const steps = async () =>
    (await transcript.locator('summary').allInnerTexts()).map((text) => Number(text.slice(5)));
  await transcript.getByText('step-330', { exact: true }).waitFor();
  assert.equal((await steps()).length, 60);

  for (const first of [211, 151, 91, 31]) {
    await button(page, 'Earlier messages').click();
    await transcript.getByText(`step-${first}`, { exact: true }).waitFor();
  }

  assert.deepEqual(
    await steps(),
    Array.from({ length: 240 }, (_, n) => n + 31),
  );
  await api.post(`/tasks/${task.id}/messages`, { text: 'more' });
  await button(page, 'Latest').click();
  await transcript.getByText('You said: more').waitFor();
});

test("a permission request can be answered from outside the transcript's window", async (t) => {
  const task = await stack.launch(agent, '@ask proceed\n@hang');
  await api.waitForTask(task.id, { waiting_for: 'permission' });
  const path = `/tasks/${task.id}/messages`;
  await Promise.all(Array.from({ length: 60 }, (_, n) => api.post(path, { text: `later ${n}` })));
  const page = await open(t, `/tasks/${task.id}`);
  await button(page, 'Earlier messages').waitFor();

  await button(page, 'Allow').click();

  await api.waitForTask(task.id, { state: 'running' });
});

test("an edit of the plan survives a change of tab, and warns before it replaces another's", async (t) => {
  const task = await api.post('/tasks', { title: 'planned' });
  const page = await open(t, `/tasks/${task.id}?tab=plan`);
  await button(page, 'Write a plan').click();
  await field(page, 'Plan, in Markdown').fill('# Mine');
  await openTab(page, 'History');
  await openTab(page, 'Plan');

  await api.post(`/tasks/${task.id}/plan`, { text: 'Theirs' });
  await page.getByText('Theirs').waitFor();
  await button(page, 'Replace their version').click();

  await page.getByText('Revision 2').waitFor();
  assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, '# Mine');
});

test('a passthrough session is a terminal that takes typing', async (t) => {
  const terminal = await stack.addTerminal();
  const task = await stack.launch(terminal, 'hello');
  await api.waitForTask(task.id, { waiting_for: 'input' });
  const page = await open(t, `/tasks/${task.id}`);
  await page.getByText('Live.').waitFor();

  await page.locator('.xterm').click();
  await page.keyboard.type('typed by hand\n');

  await terminal.waitFor({ text: 'typed by hand' });
  await page.locator('.xterm-rows').getByText('typed by hand').first().waitFor();
  assert.match(
    await page.locator('.xterm-rows').evaluate((rows) => getComputedStyle(rows).fontFamily),
    /mono/,
  );
});

test('a terminal in a hidden tab lets go of its connection, and catches up when shown', async (t) => {
  const terminal = await stack.addTerminal();
  const task = await stack.launch(terminal, 'hello');
  await api.waitForTask(task.id, { waiting_for: 'input' });
  const page = await open(t, `/tasks/${task.id}?tab=history`);
  const reads = new Set();
  page.on('request', (request) => request.url().includes('/terminal?') && reads.add(request));
  page.on('requestfinished', (request) => reads.delete(request));
  page.on('requestfailed', (request) => reads.delete(request));
  const setHidden = (value) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }, value);
  await openTab(page, terminal.name);
  await page.getByText('Live.').waitFor();

  await setHidden(true);
  await api.post(`/tasks/${task.id}/messages`, { text: 'while hidden' });
  await terminal.waitFor({ text: 'while hidden' });

  await waitFor('no read of the terminal', () => reads.size === 0);
  const echo = page.locator('.xterm-rows').getByText('while hidden');
  assert.equal(await echo.count(), 0);
  await setHidden(false);
  await echo.first().waitFor();
});

test("a plugin view is told the task's id, and cannot reach the token", async (t) => {
  const task = await api.post('/tasks', { title: 'viewed' });
  const page = await open(t, `/tasks/${task.id}`, { otherOrigins: [view.origin] });

  await openTab(page, 'Commands');

  const body = page.frameLocator('iframe').locator('body');
  await body.getByText(`slipway task pull ${task.id}`).waitFor();
  assert.equal(await body.evaluate(() => origin), 'null');
  await assert.rejects(
    body.evaluate(() => parent.localStorage.length),
    /SecurityError/,
  );
  assert.ok(!JSON.stringify(view.requests).includes(stack.token));
  assert.equal(view.requests[0].headers.referer, undefined);
});

test('a task is renamed, given a second session, archived and deleted from its menu', async (t) => {
  const task = await stack.launch(agent, '@say first');
  await api.waitForTask(task.id, { waiting_for: 'input' });
  const page = await open(t, `/tasks/${task.id}`);
  async function choose(item, verb, label, text) {
    await button(page, 'Task actions').click();
    await button(page, item).click();
    await (label && field(page, label).fill(text));
    await (verb && button(page.getByRole('dialog'), verb).click());
  }

  await choose('Edit', 'Save', 'Title', 'Renamed');
  await page.getByRole('heading', { name: 'Renamed' }).waitFor();
  await choose('New session', 'Start agent', 'Prompt', '@say second');
  await page
    .getByRole('tabpanel', { name: `${agent.name} 2` })
    .getByText('second', { exact: true })
    .waitFor();
  assert.equal(await page.getByText('first', { exact: true }).count(), 0);
  await choose('Archive');
  await page.getByText('Archived', { exact: true }).waitFor();
  await choose('Delete', 'Delete');

  await button(page, 'New task').waitFor();
  assert.equal((await api.request('GET', `/tasks/${task.id}`)).status, 404);
});
