// What `cmake --install` puts beside the programs: manual pages and completions.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import zlib from 'node:zlib';

import { BIN_DIR, SERVICES, run, temporaryFolder, useStack } from '../support/index.js';
import { outputOf } from '../support/processes.js';

const prefix = temporaryFolder('prefix');
// A component has a list of installed files of its own, so that of a real installation stays.
const where = ['--prefix', prefix, '--component', 'Unspecified'];
await outputOf('cmake', ['--install', path.dirname(BIN_DIR), ...where]);

const stack = await useStack();
const env = { ...stack.env, PATH: `${prefix}/bin:${stack.env.PATH}` };

function manualPage(name) {
  const roff = zlib.gunzipSync(fs.readFileSync(`${prefix}/share/man/man1/${name}.1.gz`));
  return String(roff).replaceAll('\\-', '-');
}

/** What bash offers for the last of these words. */
async function complete(...words) {
  const script = `source "$0"; COMP_WORDS=(slipway "$@"); COMP_CWORD=$#
    compopt() { echo FILES; }; _slipway; printf '%s\\n' "\${COMPREPLY[@]}"`;
  const file = `${prefix}/share/bash-completion/completions/slipway`;
  const printed = await outputOf('bash', ['-c', script, file, ...words], { env });
  return printed.split('\n').filter(Boolean);
}

test('every installed program tells the same version, and has a page with all its flags', async () => {
  const version = await outputOf('slipway', ['--version'], { env });
  assert.match(version, /^slipway \d+\.\d+\.\d+\n$/);

  for (const name of SERVICES.map((service) => `slipway-${service}`)) {
    assert.equal(await outputOf(name, ['--version'], { env }), version);
    const flags = (await outputOf(name, ['--help'], { env })).match(/^ {2}--[a-z-]+/gm);
    flags.forEach((flag) => assert.ok(manualPage(name).includes(flag.trim()), `${name} ${flag}`));
  }
});

test("the manual page and the completions have the help's commands, and no hidden one", async () => {
  const listed = async (...group) =>
    (await stack.cli([...group, '--help'])).stdout.match(/(?<=^ {2})[a-z-]+(?= {2})/gm);

  assert.deepEqual(await complete(''), await listed());
  assert.deepEqual(await complete('--json', 'task', ''), await listed('task'));
  const page = manualPage('slipway');
  (await listed('task')).forEach((name) => assert.ok(page.includes(`"slipway task ${name}`), name));
  assert.doesNotMatch(page, /scripted-agent/);
});

test('flags, choices and files are completed', async () => {
  assert.deepEqual(await complete('run', '--in'), ['--include-changes']);
  assert.deepEqual(await complete('up', '--dem'), ['--demo']);
  assert.deepEqual(await complete('agent', 'add', '--permissions', '=', 'al'), ['allow']);
  assert.deepEqual(await complete('workflow', 'import', ''), ['FILES']);
  assert.deepEqual(await complete('nonsense', ''), []);
});

test("tasks and names come from the running instance, and stay text in the user's shell", async () => {
  const task = await stack.api.post('/tasks', { title: 'Two\nlines' });
  await stack.addAgent({ profile: { name: 'odd $(name)' } });

  assert.deepEqual(await complete('task', 'show', ''), [task.id.slice(-8)]);
  assert.deepEqual(await complete('run', '--agent', 'o'), ['odd\\ \\$\\(name\\)']);
  assert.deepEqual(await complete('task', 'move', task.id, 'In'), ['In\\ Progress']);
  assert.deepEqual(await complete('workspace', 'show', ''), ['default']);
  assert.equal((await complete('launcher', 'drain', '')).length, 1);
});

test('without an instance, completion offers nothing and says nothing', async () => {
  const words = ['complete', '--', '--data-dir', temporaryFolder(), 'task', 'show', ''];
  const { status, output } = await run('slipway', words, { env });

  assert.deepEqual([status, output], [0, '']);
});
