// Every screen is accessible, fits its width and has large enough targets, in both themes.
import { test } from 'node:test';

import { GitHub, useStack } from '../support/index.js';
import {
  DESKTOP,
  PHONE,
  SMALL_PHONE,
  button,
  card,
  field,
  openTab,
  region,
  useBrowser,
} from './support/browser.js';
import { assertFits, inspect as inspectAsItIs } from './support/checks.js';
import { addExampleView } from './support/example-view.js';
import { setScene } from './support/scene.js';

const github = await GitHub.start();
const stack = await useStack({ settings: { ...github.settings, launcher_slots: 8 } });
const [open, tasks, view] = await Promise.all([
  useBrowser(stack),
  setScene(stack, github),
  addExampleView(stack),
]);
await stack.api.post('/workspaces', { name: 'new-team' });
const newcomer = await stack.api.asRole('admin', 'new-team');
await stack.api.post('/tokens', { name: 'release-bot', role: 'member' });

/** Goes to another address without loading the app, and axe-core, again. */
async function go(page, address, text) {
  await page.evaluate((target) => {
    history.pushState(null, '', target);
    dispatchEvent(new PopStateEvent('popstate'));
  }, address);
  await page.getByText(text).locator('visible=true').first().waitFor();
}

/** A phone's screen must also fit the smallest phone. */
async function inspect(page, name) {
  await inspectAsItIs(page, name);
  if (page.viewportSize().width === PHONE.width) {
    await page.setViewportSize(SMALL_PHONE);
    await assertFits(page);
    await page.setViewportSize(PHONE);
  }
}

async function inspectDialog(page, opener, name) {
  await opener.click();
  await page.getByRole('dialog').waitFor();
  await inspect(page, name);
  await page.keyboard.press('Escape');
}

for (const size of [DESKTOP, PHONE]) {
  test(`signing in and the board are sound at ${size.width} px`, async (t) => {
    const page = await open(t, '/', { size, token: null });
    await page.getByText('Sign in to Slipway').waitFor();
    await inspect(page, 'sign-in');
    await field(page, 'Token or sign-in link').fill(newcomer.token);
    await button(page, 'Sign in').click();
    await page.getByText('No tasks yet').waitFor();
    await button(page, 'Account').click();
    await inspect(page, 'empty-board');
    await button(page, 'Sign out').click();
    await field(page, 'Token or sign-in link').fill(`${stack.url}/#token=${stack.token}`);
    await button(page, 'Sign in').click();

    await go(page, `/?step=${tasks.running.workflow_step_id}`, 'Needs permission');
    await inspect(page, 'board');
    await inspectDialog(page, button(page, 'New task'), 'create');
    await button(page, 'Account').click();
    await inspectDialog(page, button(page, 'Keyboard shortcuts'), 'shortcuts');
    await inspectDialog(page, card(page, tasks.asking.title), 'preview');
  });

  test(`every view of a task is sound at ${size.width} px`, async (t) => {
    const page = await open(t, `/tasks/${tasks.reviewed.id}`, {
      size,
      otherOrigins: [view.origin],
    });
    await page.locator('strong', { hasText: 'a cent off' }).waitFor();
    await inspect(page, 'session');
    for (const [tab, text] of Object.entries({
      Plan: 'Round after tax',
      Files: 'Math.round',
      PR: 'uncommitted',
      Commands: 'History',
      History: 'Moved',
    })) {
      await openTab(page, tab);
      await page.getByText(text).first().waitFor();
      await inspect(page, tab.toLowerCase());
    }
    await go(page, `/tasks/${tasks.running.id}`, 'Withdraw');
    await inspect(page, 'running');
    await go(page, `/tasks/${tasks.unstarted.id}`, 'Start agent');
    await inspect(page, 'unstarted');
    await button(page, 'Task actions').click();
    await inspectDialog(page, button(page, 'Delete'), 'delete-task');
    await go(page, `/tasks/${tasks.inTerminal.id}`, 'ready>');
    await inspect(page, 'terminal');
    await go(page, `/tasks/${tasks.crashed.id}`, /^Retry$/);
    await inspect(page, 'session-failure');
    await go(page, `/tasks/${tasks.failed.id}`, 'Resolve');
    await region(page, 'Task failure').getByRole('button').click();
    await inspect(page, 'failure');
    await button(page, 'Pick a base branch').click();
    await page.getByRole('option', { name: 'release/2.5' }).waitFor();
    await inspect(page, 'branch-picker');
  });

  test(`the settings are sound at ${size.width} px`, async (t) => {
    const page = await open(t, '/settings', { size });
    await button(page, 'Export').waitFor();
    await inspect(page, 'workflows');
    await inspectDialog(page, button(page, 'Edit In Progress'), 'step');
    for (const [section, text] of Object.entries({
      repositories: 'billing-api',
      tokens: 'release-bot',
      views: 'Commands',
      agents: 'upgrader',
    })) {
      await go(page, `/settings/${section}`, text);
      await inspect(page, section);
    }
    await inspectDialog(page, button(page, 'New profile'), 'profile');
  });
}

test('the other forms of the settings are sound', async (t) => {
  const page = await open(t, '/settings', { size: PHONE });
  for (const [section, openers] of Object.entries({
    workflows: ['New workflow', 'Import', 'Delete Review'],
    repositories: ['New repository'],
    tokens: ['New token'],
    views: ['New view'],
  })) {
    await go(page, `/settings/${section}`, openers[0]);
    for (const opener of openers) {
      await inspectDialog(page, button(page, opener), opener.toLowerCase().replace(' ', '-'));
    }
  }
});
