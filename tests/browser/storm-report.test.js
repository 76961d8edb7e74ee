import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { useStack } from '../support/index.js';
import { startMeddler } from '../support/meddler.js';
import { DESKTOP, PHONE, launchChromium } from './support/browser.js';
import { inspect } from './support/checks.js';

const stack = await useStack({ settings: { launcher_slots: 8 } });

test("a storm's report stands alone, keeps text as text, and suits both themes", async (t) => {
  const markup = '<img src=x>';
  const { stdout } = await stack.cli(['storm', 'generate', 'failure-wave', '--tasks', '45']);
  const { url } = await startMeddler(t, stack.url, ({ body }) => {
    return (
      body.title === 'task-7' && { status: 400, body: { status: 400, code: 'no', detail: markup } }
    );
  });
  const file = path.join(stack.home, 'report.html');
  await stack.cli(['storm', 'replay', '-', '--html', file, '--min-rate', '1'], {
    input: stdout.replace('failure-wave', markup),
    env: { SLIPWAY_URL: url, SLIPWAY_TOKEN: stack.token },
  });
  const browser = await launchChromium();
  t.after(() => browser.close());

  for (const viewport of [DESKTOP, PHONE]) {
    const page = await browser.newPage({ viewport });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(file).href);

    assert.equal(await page.getByRole('heading', { level: 1 }).innerText(), 'Storm replay: Failed');
    assert.equal(await page.getByText(markup).count(), 2);
    assert.equal(await page.locator('figure svg').count(), 4);
    await inspect(page, 'storm-report', { isApp: false });
    assert.equal(requests.length, 1);
  }
});
