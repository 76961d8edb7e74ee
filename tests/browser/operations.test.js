// The operations page, on plain processes that the tests can freeze and stop.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { Receiver, Repository, usePlainStack, waitFor } from '../support/index.js';
import {
  button,
  card,
  field,
  openTab,
  region,
  useBrowser,
  waitForCount,
} from './support/browser.js';
import { inspectAtEveryWidth as inspect } from './support/checks.js';

const MARKUP = '<img src=x> & <b>more</b>';

const stack = await usePlainStack({ settings: { launcher_slots: 4 } }, after);
const { api } = stack;
const [open, oncall, viewer, billing, agent, repository] = await Promise.all([
  useBrowser(stack),
  api.post('/tokens', { name: 'night-shift', role: 'oncall' }),
  api.asRole('viewer'),
  api.post('/workspaces', { name: 'billing' }),
  stack.addInstantAgent({ profile: { name: 'coder' } }),
  stack.addRepository(Repository.origin().url),
]);
const billingAgent = await stack.addInstantAgent({
  profile: { name: 'reviewer', workspace_id: billing.id },
});

const link = (scope, name) => scope.getByRole('link', { name, exact: true });
const row = (scope, text) => scope.locator('.row', { hasText: text });
const headline = (page, name) => page.getByRole('heading', { level: 1, name }).waitFor();
const goTo = (page, section) => link(page.getByRole('navigation'), section).click();
const sees = (scope, text) => scope.getByText(text).first().waitFor();

async function confirm(page, verb) {
  await button(page.getByRole('dialog'), verb).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

async function openOperations(t, address, options) {
  return open(t, `/operations${address}`, { token: oncall.token, ...options });
}

test('a pause shows who made it, its queue leads to a timeline, and the board has a sign', async (t) => {
  const page = await open(t, '/', { token: oncall.token });
  await link(page, 'Operations').click();
  await headline(page, 'Nothing is backed up');
  await button(page, 'Pause launches').press('Enter');
  await page.keyboard.type(MARKUP);
  await inspect(page, 'pause-form');
  await page.keyboard.press('Enter');
  await headline(page, 'All launches are paused');
  await sees(page, `By night-shift just now: ${MARKUP}`);

  const held = await stack.launch(agent, MARKUP);
  await stack.launch(billingAgent, 'Round the totals', { workspace_id: billing.id });
  await link(page, 'paused').click();
  await sees(row(page, 'Round the totals'), 'billing');
  await sees(page.getByRole('img', { name: 'Depth, over time' }), /^2$/);
  await inspect(page, 'queue');
  await link(page, MARKUP).click();
  await sees(page, 'Waiting in line (now)');

  const board = await open(t, '/', { token: viewer.token });
  await sees(board, 'An operator has paused launches');
  await sees(card(board, MARKUP), 'Launches are paused');
  await inspect(board, 'paused-board');
  await link(page, 'Operations').click();
  await button(page, 'Resume all launches').click();
  await confirm(page, 'Resume');
  await board.locator('.pause-sign').waitFor({ state: 'detached' });

  await board.goto(`${stack.url}/tasks/${held.id}`);
  await openTab(board, 'Timeline');
  await sees(board, 'Turn ended');
  await sees(board, 'Starting the agent');
  await inspect(board, 'timeline');
});

test('a card names the labels that no launcher has, and the board loads no part of the page', async (t) => {
  const picky = await stack.addInstantAgent({ profile: { labels: ['macos', 'xcode-16'] } });
  const task = await stack.launch(picky, 'Build the app');
  t.after(() => api.delete(`/tasks/${task.id}`));
  const page = await open(t, '/');

  await sees(card(page, 'Build the app'), 'Needs a launcher with macos, xcode-16');

  const loaded = await page.evaluate(() =>
    performance.getEntriesByType('resource').map(({ name }) => name),
  );
  for (const address of loaded.filter((name) => name.includes('/assets/'))) {
    assert.doesNotMatch(await (await fetch(address)).text(), /uplot|\.headline/i, address);
  }
});

test('other roles get no link, and an explanation at its address', async (t) => {
  const page = await openOperations(t, '/launchers', { token: viewer.token });

  await sees(page, 'Operations is for operators');

  await link(page, 'Settings').waitFor();
  assert.equal(await link(page, 'Operations').count(), 0);
});

test('one agent of another workspace is paused, and a workspace is limited', async (t) => {
  const page = await openOperations(t, '/controls');
  await button(page, 'Pause launches').click();
  await field(page, 'Workspace').selectOption('billing');
  await field(page, 'Agent').selectOption('reviewer');
  await confirm(page, 'Pause');
  await button(page, 'Limit billing').click();
  await field(page, 'Most live agents').fill('3');
  await confirm(page, 'Save');

  await sees(region(page, 'Workspace limits'), 'At most 3 live agents');
  await sees(region(page, 'Who did what'), 'Limited workspace billing to 3 live agents');
  const { in_force: inForce } = await api.get('/ops/controls');
  assert.deepEqual(
    inForce.map((one) => [one.workspace_id, one.agent_profile_id, one.max_live_agents]),
    [
      [billing.id, billingAgent.id, 0],
      [billing.id, undefined, 3],
    ],
  );
  await inspect(page, 'controls');
  await button(page, 'Resume agent reviewer in workspace billing').click();
  await confirm(page, 'Resume');
  await sees(page, 'Nothing is paused');
});

test('a frozen replica is stale with its queue backed up, and an incident is retried', async (t) => {
  const [projector] = stack.services('error-projector');
  const broken = await api.post('/agent-profiles', { name: 'upgrader', command: ['absent'] });
  projector.signal('SIGSTOP');
  t.after(() => projector.signal('SIGCONT'));
  const titles = ['Upgrade the driver', 'Upgrade the linter', 'Upgrade the compiler'];
  await Promise.all(titles.map((title) => stack.launch(broken, title)));
  const page = await openOperations(t, '');

  await headline(page, /1 replica is stale.* backed up/);
  await sees(page, /3 waiting in projection_backlog, the oldest since/);
  const stale = row(region(page, 'Queues'), 'Stale').first();
  await sees(stale, 'Unknown');
  assert.match(await region(page, 'Queues').getByRole('listitem').first().innerText(), /Stale/);
  await inspect(page, 'overview');

  projector.signal('SIGCONT');
  await sees(page, '3 failures since');
  await goTo(page, 'Incidents');
  await page.getByRole('link', { name: 'agent upgrader' }).click();
  await waitForCount(region(page, 'Failed tasks').getByRole('link'), titles.length);
  await button(page, 'Retry all').click();
  await confirm(page, 'Retry');
  await sees(page, '3 failed again');
  await inspect(page, 'incident');

  await api.patch(`/agent-profiles/${broken.id}`, { command: agent.command, env: agent.env });
  await button(page, 'Retry all').click();
  await confirm(page, 'Retry');
  await sees(page, '3 of 3 recovered');
  await headline(page, 'This incident is not open');
  await page.reload();
  await sees(row(page, titles[0]), 'Recovered');
});

test('a drain lists the tasks that need the disk, and says when it can go', async (t) => {
  const spare = await stack.addLauncher({ launcher_labels: 'gpu,linux' });
  const { name } = await api.get(`/ops/launchers/${spare.id}/drain`);
  const trainer = await stack.addInstantAgent({ profile: { labels: ['gpu'] } });
  const repositories = [{ repository_id: repository.id }];
  const task = await stack.launch(trainer, 'Train the model', { repositories });
  await api.waitForTask(task.id, { waiting_for: 'input' });
  const page = await openOperations(t, '/launchers');

  await button(row(page, 'gpu'), `Drain ${name}`).click();
  await confirm(page, 'Drain');
  await sees(row(page, 'gpu'), 'Draining');
  await sees(row(page, 'gpu'), 'of 4 slots in use');
  await inspect(page, 'launchers');
  await link(row(page, 'gpu'), name).click();
  await link(page, 'Train the model').waitFor();
  await sees(page, 'Its disk is still needed');
  await inspect(page, 'drain');

  await api.post(`/tasks/${task.id}/relocate`, {});
  await sees(page, 'Its disk can go');
  await button(page, `Undrain ${name}`).click();
  await confirm(page, 'Undrain');
  await sees(page, 'It is not draining');
  await button(page, `Drain ${name}`).and(page.locator(':focus')).waitFor();
  await page.goto(`${stack.url}/tasks/${task.id}?tab=history`);
  await sees(page, 'Freed from its launcher');
});

test('a failing webhook is shown, and on call sends its delivery again', async (t) => {
  const receiver = await Receiver.start(Receiver.status(500, { 'retry-after': '3600' }));
  await api.post('/webhooks', { name: 'pager', url: receiver.url, events: ['turn.ended'] });
  await stack.launch(agent, 'Say done');
  const hasFailed = async () =>
    (await api.get('/webhooks/pager/deliveries')).deliveries[0]?.last_error;
  await waitFor('a delivery to fail', hasFailed);
  const list = await openOperations(t, '/webhooks', { token: stack.token });
  await sees(row(list, 'pager'), '1 recent event failed: HTTP 500');
  await inspect(list, 'webhooks');

  const page = await openOperations(t, '/webhooks');
  await field(page, "Webhook's name").fill('pager');
  await page.keyboard.press('Enter');
  await sees(row(page, 'turn.ended'), 'Failing');
  await inspect(page, 'deliveries');
  receiver.answer = Receiver.status(204);
  await button(page, 'Resend').click();

  await sees(row(page, 'turn.ended'), 'Delivered');
});

test('a hundred launchers take no more requests than one, and a hidden tab takes none', async (t) => {
  await stack.sql(
    `INSERT INTO launchers (id, name, epoch, incarnation, renewal, lease_s, slots, used_slots)
     SELECT gen_random_uuid(), 'old-' || n, 0, 0, 0, 30, 4, 0 FROM generate_series(1, 100) n`,
  );
  await stack.sql(
    `INSERT INTO replicas SELECT service, 'copy-' || n, '', version, started_at, last_seen_at, vitals
     FROM replicas, generate_series(1, 100) n WHERE instance = :'instance'`,
    { instance: stack.services('launcher')[0].settings.instance },
  );
  const page = await openOperations(t, '/queues/launcher.checkouts');
  await sees(page, 'in 102 launchers');
  await waitForCount(region(page, 'In each replica').getByRole('listitem'), 20);
  await goTo(page, 'Launchers');
  await button(page, 'Show all 102').click();
  await field(page, 'Find by name or label').fill('old-77');
  await waitForCount(page.locator('.row'), 1);
  const paths = await page.evaluate(() =>
    performance.getEntriesByType('resource').map(({ name }) => new URL(name).pathname),
  );
  assert.deepEqual([...new Set(paths.filter((path) => path.includes('/ops/')))].sort(), [
    '/api/v1/ops/launchers',
    '/api/v1/ops/queues',
  ]);

  await page.clock.install();
  const setHidden = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }, hidden);
  await page.evaluate(() => {
    const { fetch } = window;
    window.fetch = (...request) => {
      window.hiddenRequests = (window.hiddenRequests ?? 0) + Number(document.hidden);
      return fetch(...request);
    };
  });
  // Polling goes on under the test's clock from here.
  await page.waitForResponse(/ops\/queues/);
  await setHidden(true);
  await page.clock.runFor(60_000);
  await Promise.all([page.waitForRequest(/ops\/queues/), setHidden(false)]);
  assert.equal(await page.evaluate(() => window.hiddenRequests), 0);
});

test('the page opens while PostgreSQL is down, says so, and recovers', async (t) => {
  await stack.stopDatabase();
  const page = await openOperations(t, '');

  await headline(page, 'PostgreSQL is down');
  await sees(row(page, 'launcher_slot'), 'Unknown');
  await inspect(page, 'database-down');

  await stack.startDatabase();
  await button(page, 'Pause launches').waitFor();
  await link(page, 'Settings').waitFor();

  await page.context().setOffline(true);
  await headline(page, 'Slipway does not answer');
  await sees(row(page, 'requests'), 'Stale');
});
