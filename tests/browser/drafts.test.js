// What is typed is not lost, sent twice or shown to another user.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { useStack } from '../support/index.js';
import { STARTS, addWorkflow, runBy } from '../support/workflows.js';
import { button, field, openTab, region, useBrowser } from './support/browser.js';
import { inspect } from './support/checks.js';

const stack = await useStack();
const { api } = stack;
const [open, agent] = await Promise.all([useBrowser(stack), stack.addAgent()]);

/** The next request to the path takes effect, and its reply never arrives. */
function loseReply(page, path) {
  const lose = async (route) => {
    await route.fetch();
    await route.abort();
  };
  return page.route(`**/api/v1${path}?`, lose, { times: 1 });
}

function sawLoss(page) {
  return page.getByRole('alert').getByText('Could not reach Slipway').waitFor();
}

test('a task whose reply was lost is created once, though its dialog was closed', async (t) => {
  const page = await open(t, '/');
  await button(page, 'New task').click();
  await field(page, 'Prompt').fill('only once');
  await loseReply(page, '/tasks');
  await button(page, 'Save for later').click();
  await sawLoss(page);

  await page.reload();
  await button(page, 'New task').click();
  await button(page, 'Save for later').click();

  await page.getByRole('dialog').waitFor({ state: 'detached' });
  assert.equal((await api.get('/tasks?search=only%20once')).total, 1);
});

test('after a lost reply, a message is sent once, its edit is sent too, and a new session warns', async (t) => {
  const task = await stack.launch(agent, 'first');
  const page = await open(t, `/tasks/${task.id}`);
  async function sendUnanswered(text) {
    await loseReply(page, `/tasks/${task.id}/messages`);
    await field(page, 'Message').fill(text);
    await button(page, 'Send').click();
    await sawLoss(page);
  }
  async function sendAgain() {
    await button(page, 'Send').click();
    await page.waitForFunction(() => document.querySelector('textarea').value === '');
  }

  await sendUnanswered('repeated');
  await openTab(page, 'History');
  await openTab(page, agent.name);
  await sendAgain();
  await sendUnanswered('rough');
  await field(page, 'Message').fill('polished');
  await sendAgain();

  const sent = (await api.messages(task.id)).filter(({ kind }) => kind === 'user');
  assert.deepEqual(
    sent.map(({ text }) => text),
    ['first', 'repeated', 'rough', 'polished'],
  );
  await loseReply(page, `/tasks/${task.id}/start`);
  await button(page, 'Task actions').click();
  await button(page, 'New session').click();
  await button(page, 'Start agent').click();
  await page.getByText('The session may have started').waitFor();
  await inspect(page, 'new-session');
});

test("a draft stays in view through the task's first session, its next, and the first's end", async (t) => {
  const successor = await stack.addAgent();
  const workflow = await addWorkflow(api, {
    Inbox: {},
    Write: { ...STARTS, ...runBy(agent) },
    Check: { ...STARTS, ...runBy(successor) },
  });
  const task = await workflow.addTask('Inbox', { description: 'hand over' });
  const page = await open(t, `/tasks/${task.id}`);
  await field(page, 'Message').fill('half a');

  await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Write' });
  await region(page, 'Transcript').getByText('You said:').waitFor();
  await page.keyboard.type(' thought');
  await api.waitForTask(task.id, { waiting_for: 'input' });
  await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Check' });

  await page.getByRole('tab', { name: successor.name }).waitFor();
  assert.equal(await field(page, 'Draft').inputValue(), 'half a thought');
});

test("a plan's save keeps what is typed meanwhile, and never replaces an unseen version", async (t) => {
  const task = await api.post('/tasks', { title: 'planned' });
  const path = `/tasks/${task.id}/plan`;
  const page = await open(t, `/tasks/${task.id}?tab=plan`);
  const editor = field(page, 'Plan, in Markdown');
  await button(page, 'Write a plan').click();
  await editor.fill('one');
  const typeMeanwhile = async (route) => {
    await editor.fill('one two');
    await route.continue();
  };
  await page.route(`**${path}?`, typeMeanwhile, { times: 1 });

  await Promise.all([page.waitForResponse(`**${path}?`), button(page, 'Save plan').click()]);
  await page.locator('[type=submit][aria-busy=false]').waitFor();
  assert.equal(await editor.inputValue(), 'one two');
  await api.request('PUT', path, { text: 'Theirs', revision: 1 });
  await button(page, 'Replace their version').waitFor();
  await editor.press('Control+Enter');

  await page.getByRole('alert').getByText('at revision 2, not 1').waitFor();
  assert.equal((await api.get(path)).text, 'Theirs');
  await inspect(page, 'plan-editor');
});

test('Escape leaves an edited form open, and signing out forgets the drafts', async (t) => {
  const task = await api.post('/tasks', { title: 'private' });
  const page = await open(t, `/tasks/${task.id}`);
  await field(page, 'Message').fill('for my eyes');
  await button(page, 'Task actions').click();
  await button(page, 'Edit').click();
  await field(page, 'Title').fill('edited');

  await page.keyboard.press('Escape');
  await page.keyboard.press('Escape');

  await page.getByText('This form has changes').waitFor();
  await inspect(page, 'edit-task');
  await button(page, 'Cancel').click();
  await button(page, 'Account').click();
  await button(page, 'Sign out').click();
  await field(page, 'Token or sign-in link').fill(stack.token);
  await button(page, 'Sign in').click();
  assert.equal(await field(page, 'Message').inputValue(), '');
});

test('a sign-in link replaces a working token only if it works and the user agrees', async (t) => {
  const viewer = await api.asRole('viewer');
  const page = await open(t, '/');
  const savedToken = () => page.evaluate(() => localStorage.getItem('slipway.token'));

  await page.goto(`${stack.url}/#token=junk`);
  await page.getByRole('heading', { name: 'That sign-in link was not used' }).waitFor();
  await button(page, 'Close').click();
  await page.goto(`${stack.url}/#token=${viewer.token}`);
  await button(page, 'Keep my sign-in').waitFor();
  await inspect(page, 'switch-user');
  assert.equal(await savedToken(), stack.token);

  await button(page, 'Switch').click();
  assert.equal(await savedToken(), viewer.token);
});
