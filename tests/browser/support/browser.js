// Chromium, driven by Playwright, against a stack.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after } from 'node:test';

import { chromium } from 'playwright-core';

import { PATIENCE_MS, waitFor } from '../../support/wait.js';

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 844 };
export const SMALL_PHONE = { width: 320, height: 568 };
export const SIZES = [DESKTOP, PHONE, SMALL_PHONE];

function findChromium() {
  const candidates = process.env.PATH.split(':').flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => path.join(folder, name)),
  );
  const found = process.env.SLIPWAY_TEST_CHROMIUM ?? candidates.find((file) => fs.existsSync(file));
  assert.ok(found, 'Chromium is not on PATH: install it, or set SLIPWAY_TEST_CHROMIUM');
  return found;
}

export function launchChromium() {
  // No name resolves, so nothing but loopback can be reached.
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  return chromium.launch({ executablePath: findChromium(), args });
}

/** Collects what no page may do: throw, break its security policy, or ask another host. */
function watchForFaults(page, origins) {
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => {
    if (/Content Security Policy|Trusted/i.test(message.text())) {
      faults.push(message.text());
    }
  });
  page.on('request', (request) => {
    if (!origins.includes(new URL(request.url()).origin)) {
      faults.push(`requested ${request.url()}`);
    }
  });
  return faults;
}

/** One browser for a file. The result opens a page for a test, signed in by link. */
export async function useBrowser(stack) {
  const browser = await launchChromium();
  after(() => browser.close());
  return async function open(t, address, options = {}) {
    const { size = DESKTOP, token = stack.token, url = stack.url, otherOrigins = [] } = options;
    const isPhone = size !== DESKTOP;
    const context = await browser.newContext({
      viewport: size,
      hasTouch: isPhone,
      reducedMotion: 'reduce',
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = watchForFaults(page, [url, ...otherOrigins]);
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(`${url}${address}${token ? `#token=${token}` : ''}`);
    return page;
  };
}

export function button(scope, name) {
  return scope.getByRole('button', { name, exact: true });
}

export function field(scope, label) {
  return scope.getByLabel(label, { exact: true });
}

export function card(scope, title) {
  return scope.locator('.card', { hasText: title });
}

export function region(page, name) {
  return page.getByRole('region', { name, exact: true });
}

export async function openTab(page, name) {
  await page.getByRole('tab', { name, exact: true }).click();
  await page.getByRole('tabpanel', { name, exact: true }).waitFor();
}

export function waitForCount(locator, count) {
  const explain = () => locator.allInnerTexts();
  return waitFor(`${count} of ${locator}`, async () => (await locator.count()) === count, {
    explain,
  });
}

/** Runs in the page: the size, as sent, of the app's files that it has loaded. */
export function countAppBytes() {
  return performance
    .getEntries()
    .filter((entry) => entry.encodedBodySize && !entry.name.includes('/api/'))
    .reduce((sum, entry) => sum + entry.encodedBodySize, 0);
}
