// The manual's commands work, and what it names exists.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { PROJECT_DIR, SERVICES, program } from '../support/index.js';
import { FOREIGN_FLAGS, isExempt, isRunnable } from '../support/manual/exemptions.js';
import { PAGES, bareWords } from '../support/manual/pages.js';
import { Reader } from '../support/manual/reader.js';
import { outputOf } from '../support/processes.js';

const FLAG = /(?<![\w-])--[a-z][\w-]*/g;
const HIDDEN_COMMANDS = ['slipway settings-page', 'slipway scripted-agent', 'slipway help'];

const reader = await Reader.start();

/** Adds {commands, flags} to `helps` for this command, and for each that its help lists. */
async function readHelps(helps, name) {
  const [first, ...words] = name.split(' ');
  const text = await outputOf(program(first), [...words, '--help']);
  const listed = text.match(/^Commands:\n((?: .*\n)+)/m)?.[1] ?? '';
  const commands = listed.match(/(?<=^ {2})\S+/gm) ?? [];
  helps.set(name, { commands, flags: ['--help', '--version', ...(text.match(FLAG) ?? [])] });
  await Promise.all(commands.map((command) => readHelps(helps, `${name} ${command}`)));
}

/** What is wrong with one use of a program, such as `slipway task pr TASK --open`. */
function faultsOfUse(helps, use) {
  const words = use.trim().split(/\s+/);
  let name = words.shift();
  while (helps.get(name)?.commands.length && /^[a-z]/.test(words[0] ?? '')) {
    name += ` ${words.shift()}`;
  }
  if (!helps.has(name)) {
    return HIDDEN_COMMANDS.includes(name) ? [] : [`there is no command "${name}"`];
  }
  const unknown = (use.match(FLAG) ?? []).filter((flag) => !helps.get(name).flags.includes(flag));
  return unknown.map((flag) => `"${name}" has no flag ${flag}`);
}

/** Each use of one of our programs in a line of shell, up to the arguments of another. */
function usesIn(line) {
  const parts = bareWords(line).split(/[;&|()<>]| -- /);
  return parts.flatMap((part) => part.match(/^\s*(?:\w+=\S* )*(?:\S*\/)?(slipway\b.*)/)?.[1] ?? []);
}

/** The faults that `find` gives for every page, each with the page's name. */
function faultsOf(find) {
  return PAGES.flatMap((page) => find(page).map((fault) => `${page.name}: ${fault}`));
}

test('every command and flag that the manual names exists', async () => {
  const helps = new Map();
  const programs = ['slipway', ...SERVICES.map((service) => `slipway-${service}`)];
  await Promise.all(programs.map((name) => readHelps(helps, name)));
  const everyFlag = [...FOREIGN_FLAGS, ...[...helps.values()].flatMap(({ flags }) => flags)];
  // Prose may leave out `slipway` before a group of commands, as in `task list`.
  const isShort = (span) => helps.get(`slipway ${span.split(' ')[0]}`)?.commands.length;

  const faults = faultsOf(({ lines, spans }) => {
    const uses = [...lines, ...spans.map((span) => (isShort(span) ? `slipway ${span}` : span))]
      .flatMap(usesIn)
      .filter((use) => programs.includes(use.split(' ')[0]));
    const alone = spans.filter((span) => span.startsWith('--')).flatMap((s) => s.match(FLAG) ?? []);
    const known = [...everyFlag, ...(lines.join(' ').match(FLAG) ?? [])];
    const unknown = alone.filter((flag) => !known.includes(flag));
    return [...uses.flatMap((use) => faultsOfUse(helps, use)), ...unknown];
  });

  assert.deepEqual(faults, []);
});

test('every path in the project that the manual names exists', () => {
  const inProject =
    /(?<![\w/.-])(?:common|deploy|docs|proto|services|tests)\/[\w./-]*(?![\w./*-])/g;
  const faults = faultsOf(({ lines, spans }) => {
    const files = [...lines, ...spans].flatMap((text) => text.match(inProject) ?? []);
    return files.filter((file) => !/NAME/.test(file) && !fs.existsSync(`${PROJECT_DIR}/${file}`));
  });

  assert.deepEqual(faults, []);
});

test('every link leads somewhere, and the README has one to every page', () => {
  const leads = (page, link) => {
    const [file, anchor] = link.split('#');
    const name = file ? path.join(path.dirname(page.name), file) : page.name;
    const target = PAGES.find((one) => one.name === name);
    return anchor ? target?.anchors.includes(anchor) : fs.existsSync(path.join(PROJECT_DIR, name));
  };
  const [readme, ...others] = PAGES;
  const unlisted = others.map(({ name }) => name).filter((name) => !readme.links.includes(name));

  assert.deepEqual(
    faultsOf((page) => page.links.filter((link) => !leads(page, link))),
    [],
  );
  assert.deepEqual(unlisted, [], 'the README does not list these');
});

test('every line of shell is run, or is exempt for a stated reason', () => {
  const isUnsorted = (line) => !isExempt(line) && !isRunnable(line);

  assert.deepEqual(
    faultsOf((page) => page.lines.filter(isUnsorted)),
    [],
  );
});

for (const page of PAGES) {
  const lines = page.lines.filter((line) => !isExempt(line) && isRunnable(line));
  if (lines.length > 0) {
    test(`the commands of ${page.name} work`, async () => {
      const { status, output } = await reader.follow(page.name, lines);
      assert.equal(status, 0, output.slice(-2000));
    });
  }
}
