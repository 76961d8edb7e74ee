// What must hold on every screen.
import assert from 'node:assert/strict';
import path from 'node:path';

import axe from 'axe-core';

import { DESKTOP, PHONE, SMALL_PHONE } from './browser.js';

const LEAST_TARGET_PX = 44;

/** Runs in the page. Code, tables and a desktop's columns may scroll within themselves. */
function findSidewaysScrolling() {
  const scrolls = (element) =>
    element.scrollWidth > element.clientWidth &&
    (element === document.documentElement ||
      /auto|scroll/.test(getComputedStyle(element).overflowX));
  const exempt = `pre, textarea, .scrolls, .xterm *${innerWidth > 720 ? ', .columns' : ''}`;
  return [...document.querySelectorAll('*')]
    .filter((element) => !element.matches(exempt) && scrolls(element))
    .map((element) => `${element.tagName}.${element.className}`);
}

/** Runs in the page. A checkbox counts with its label, and links within text are exempt. */
function findSmallTargets(leastPx) {
  return [
    ...document.querySelectorAll('a, button, input, select, textarea, summary, [role=option]'),
  ]
    .filter((element) => element.checkVisibility() && !element.closest('.prose, .xterm'))
    .map((element) => element.closest('label') ?? element)
    .filter((element) => {
      const { width, height } = element.getBoundingClientRect();
      return Math.round(Math.min(width, height)) < leastPx;
    })
    .map((element) => element.outerHTML.slice(0, 120));
}

export async function assertFits(page) {
  assert.deepEqual(await page.evaluate(findSidewaysScrolling), [], 'scrolls sideways');
  if (page.viewportSize().width < DESKTOP.width) {
    assert.deepEqual(await page.evaluate(findSmallTargets, LEAST_TARGET_PX), [], 'small targets');
  }
}

async function findViolations(page, rules) {
  if (!(await page.evaluate(() => 'axe' in window))) {
    await page.evaluate(axe.source);
  }
  const options = { iframes: false, preload: false, resultTypes: ['violations'], runOnly: rules };
  const violations = await page.evaluate(
    async (all) => (await window.axe.run(all)).violations,
    options,
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

/** With SLIPWAY_TEST_SCREENSHOTS, saves a picture there. */
async function savePicture(page, name, fullPage = false) {
  const folder = process.env.SLIPWAY_TEST_SCREENSHOTS;
  if (folder) {
    const file = path.join(folder, `${page.viewportSize().width}-${name}.png`);
    await page.screenshot({ fullPage, path: file });
  }
}

/** Checks a screen in both themes. */
export async function inspect(page, name, { isApp = true } = {}) {
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  for (const theme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme: theme });
    await page.locator(isApp ? `html[data-theme=${theme}]` : 'html').waitFor();
    await savePicture(page, `${theme}-${name}`, !isApp);
    // The themes differ only in colour.
    const rules = theme === 'dark' ? ['color-contrast'] : undefined;
    assert.deepEqual(await findViolations(page, rules), [], `${name}, ${theme}`);
  }
  await assertFits(page);
}

/** For a screen whose markup is the same at every width, so that axe-core need look only once. */
export async function inspectAtEveryWidth(page, name) {
  await inspect(page, name);
  for (const size of [PHONE, SMALL_PHONE]) {
    await page.setViewportSize(size);
    await savePicture(page, `light-${name}`);
    await assertFits(page);
  }
  await page.setViewportSize(DESKTOP);
}
