// Scenarios for the web app: from asking for an address until nothing on its screen is loading.
import assert from 'node:assert/strict';

import { DESKTOP } from '../../browser/support/browser.js';
import { COMMON_TEXT, RARE_TEXT } from './fill.js';

const SETTINGS = ['workflows', 'repositories', 'agents', 'tokens', 'views'];
const OPERATIONS = ['queues', 'incidents', 'launchers', 'controls', 'webhooks'];
const TABS = ['plan', 'files', 'pr', 'timeline', 'history'];

/** Runs in the page: notes the time of the first frame that shows a whole screen. */
function installStopwatch() {
  window.whenLoaded = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${location.pathname} is still loading`)), 120_000);
    const look = () =>
      document.querySelector('main') && !document.querySelector('.loading')
        ? setTimeout(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
}

/** A signed-in page whose cache has the app's files. */
export async function openPage(browser, stack) {
  const page = await browser.newPage({ viewport: DESKTOP });
  await page.addInitScript(installStopwatch);
  await page.goto(`${stack.url}/#token=${stack.token}`);
  await page.waitForSelector('.card');
  await page.goto('about:blank');
  return page;
}

export async function visit(instance, { page }, name, address, variant = '') {
  await page.goto(`${instance.stack.url}${address}`, { waitUntil: 'commit' });
  instance.record('screen', name, variant, await page.evaluate(() => window.whenLoaded));
  assert.equal(await page.locator('input[type=password]').count(), 0, `${address} asks to sign in`);
  // An open screen goes on asking its instance.
  await page.goto('about:blank');
}

const ADDRESSES = {
  board: () => '/',
  'board, common search': () => `/?search=${COMMON_TEXT}`,
  'board, rare search': () => `/?search=${RARE_TEXT}`,
  'board, needs me': () => '/?needs=1',
  'board, preview': (scene) => `/?preview=${scene.failedTask()}`,
  task: (scene) => `/tasks/${scene.failedTask()}`,
  ...Object.fromEntries(
    TABS.map((tab) => [`task, ${tab}`, (scene) => `/tasks/${scene.edit.id}?tab=${tab}`]),
  ),
  ...Object.fromEntries(SETTINGS.map((name) => [`settings, ${name}`, () => `/settings/${name}`])),
  ...Object.fromEntries(
    OPERATIONS.map((name) => [`operations, ${name}`, () => `/operations/${name}`]),
  ),
  'operations, an incident': ({ incident }) => `/operations/incidents/${incident.id}`,
  'operations, a launcher': ({ launcher }) => `/operations/launchers/${launcher.id}`,
};

export const SCREEN_SCENARIOS = Object.entries(ADDRESSES).map(
  ([name, addressOf]) =>
    function visitScreen(instance, scene) {
      return visit(instance, scene, name, addressOf(scene));
    },
);
