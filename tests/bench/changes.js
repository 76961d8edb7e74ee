/** Times the changes of a checkout with many files, and the list of a remote with many branches. */
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts } from '../support/checkouts.js';
import { Repository, useStack } from '../support/index.js';

const REPEATS = 21;
const stack = await useStack();

function files(count, folder, text) {
  const entry = (_, i) => [`${folder}/${i % 100}/${i}.txt`, `${text} ${i}\n`.repeat(40)];
  return Object.fromEntries(Array.from({ length: count }, entry));
}

async function time(context, route) {
  const times = [];
  for (let i = 0; i < REPEATS; i++) {
    const start = performance.now();
    await stack.api.get(route);
    times.push(Math.round(performance.now() - start));
  }
  times.sort((left, right) => left - right);
  context.diagnostic(`${route}: median ${times[REPEATS >> 1]} ms, slowest ${times.at(-1)} ms`);
}

test('10,000 files, of which 100 are edited, and 100 new ones', async (context) => {
  const checkouts = await Checkouts.on(stack);
  const origin = Repository.origin({ files: files(10000, 'source', 'line') });
  const { task, checkout } = await checkouts.run(origin);
  checkout.write({ ...files(100, 'source', 'edited'), ...files(100, 'new', 'new') });

  await time(context, `/tasks/${task.id}/changes`);
  await time(context, `/tasks/${task.id}/diff?path=source/7/7.txt`);
});

test('50,000 branches', async (context) => {
  const origin = Repository.origin();
  const commit = origin.head();
  const lines = Array.from({ length: 50000 }, (_, i) => `${commit} refs/heads/topic/${i}\n`);
  fs.writeFileSync(path.join(origin.path, 'packed-refs'), lines.join(''));
  const { id } = await stack.addRepository(origin.url);

  await time(context, `/repositories/${id}/branches?search=499`);
});
