// Starts that go wrong, and starts on other terms than the usual ones.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  BIN_DIR,
  Program,
  Stack,
  childrenOf,
  freePorts,
  program,
  run,
  startStack,
  temporaryFolder,
  waitFor,
} from '../support/index.js';

async function upOptions() {
  const { env, home } = new Stack();
  const args = ['up', '--data-dir', 'relative data', '--listen', `127.0.0.1:${await freePorts()}`];
  return { args, options: { env, cwd: home }, dataDir: path.join(home, 'relative data') };
}

/** A copy of the programs, in which the error projector is this shell script, or is missing. */
function programsWithProjector(script) {
  const folder = temporaryFolder('programs');
  fs.copyFileSync(program('slipway'), path.join(folder, 'slipway'));
  for (const name of ['slipway-gateway', 'slipway-workflow-engine', 'slipway-launcher']) {
    fs.symlinkSync(path.join(BIN_DIR, name), path.join(folder, name));
  }
  if (script) {
    const file = path.join(folder, 'slipway-error-projector');
    fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return path.join(folder, 'slipway');
}

test('a missing service is named before anything is made', async () => {
  const { args, options, dataDir } = await upOptions();

  const { status, stderr } = await run(programsWithProjector(), args, options);

  assert.equal(status, 1);
  assert.match(stderr, /cannot run ".*slipway-error-projector"/);
  assert.ok(!fs.existsSync(dataDir));
});

test('a database address that is no connection string is refused', async () => {
  const { args, options } = await upOptions();
  const flags = [...args, '--database-url', 'localhost:5432'];

  // With a service missing, a start that overlooked the mistake would still dial nothing.
  const { status, stderr } = await run(programsWithProjector(), flags, options);

  assert.equal(status, 1);
  assert.match(stderr, /SLIPWAY_DATABASE_URL must look like postgresql:/);
});

test('a service that can never start ends the instance, with its own words', async () => {
  const { args, options, dataDir } = await upOptions();

  const { status, stderr } = await run(programsWithProjector('echo no way; exit 3'), args, options);

  assert.equal(status, 1);
  assert.match(stderr, /no way/);
  assert.match(stderr, /error-projector\/1 cannot start: it exited with status 3/);
  assert.match(fs.readFileSync(path.join(dataDir, 'logs/postgres.log'), 'utf8'), /is shut down/);
});

test('logs are bounded, and only their warnings reach the terminal', async () => {
  const { args, options, dataDir } = await upOptions();
  const script = `yes 'now info chatter' | head -n 1500000; echo 'now warning enough'; exec sleep 600`;
  const up = new Program(programsWithProjector(script), args, options);

  await up.waitForOutput(/now warning enough/);
  up.signal('SIGTERM');

  assert.doesNotMatch((await up.finished()).output, /chatter/);
  const logs = fs.readdirSync(path.join(dataDir, 'logs')).filter((name) => /projector/.test(name));
  assert.deepEqual(logs.sort(), ['error-projector-1.log', 'error-projector-1.log.1']);
  for (const name of logs) {
    assert.ok(fs.statSync(path.join(dataDir, 'logs', name)).size <= 8 << 20);
  }
});

test('a database whose making was interrupted is made again', async (t) => {
  const { args, options, dataDir } = await upOptions();
  const drafts = path.join(dataDir, 'private/postgres/unfinished');
  const first = new Program(program('slipway'), args, options);
  const marker = path.join(drafts, String(first.pid), 'PG_VERSION');
  await waitFor('initdb to begin', () => fs.existsSync(marker));
  first.signal('SIGKILL');
  await first.finished();

  const stack = await startStack(t, { dataDir, firstStart: true });

  assert.equal((await stack.api.get('/tasks')).total, 0);
  assert.ok(!fs.existsSync(drafts));
});

test('a given database is used, and secrets in flags are hidden from other processes', async (t) => {
  const lender = await startStack(t);
  await lender.sql('CREATE DATABASE lent');
  const url = `${lender.databaseUrl.replace('///postgres', '///lent')}&password=open-sesame`;
  const stack = new Stack({ args: ['--database-url', url, '--github-token', 'open-sesame'] });
  try {
    await stack.start();
    await stack.api.post('/tasks', { title: 'kept elsewhere' });

    const stored = await run('psql', ['-XAtc', 'SELECT title FROM tasks', url]);
    assert.equal(stored.stdout, 'kept elsewhere\n');
    assert.ok(!childrenOf(stack.up.pid).some(({ name }) => name === 'postgres'));
    for (const { pid } of [stack.up, ...stack.services()]) {
      assert.doesNotMatch(fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'), /open-sesame/);
    }
  } finally {
    await stack.close();
  }
});
