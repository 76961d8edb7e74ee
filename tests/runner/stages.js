import path from 'node:path';

import { PROJECT_DIR } from '../support/paths.js';
import { formatCommands } from './formatters.js';
import { inParallel, job } from './jobs.js';
import { checkLayers } from './layers.js';
import { npmProgram, readSource } from './sources.js';
import { runSystemTests, runUnitTests } from './suites.js';

export const BUILD_DIRS = { release: 'build', asan: 'build/asan' };

const SYSTEM_TEST = /^tests\/system\/.*\.test\.js$/;

function isShellScript(file) {
  return /^#!.*\b(ba)?sh\b/.test(readSource(file));
}

/** In order. A stage runs on the files that it `takes`, once its `preset` is built. */
export const STAGES = [
  {
    name: 'format',
    help: 'clang-format and Prettier change nothing (tests/format makes it so)',
    takes: (file) => formatCommands([file], 'check').length > 0,
    run: (tally, files) =>
      inParallel(formatCommands(files, 'check'), async (command) =>
        tally.check(path.basename(command[0]), await job(command)),
      ),
  },
  {
    name: 'eslint',
    help: 'ESLint on the JavaScript',
    takes: (file) => /^tests\/.*\.m?js$/.test(file),
    async run(tally, files) {
      const paths = files.map((file) => path.join(PROJECT_DIR, file));
      const command = [npmProgram('eslint'), '--max-warnings=0', ...paths];
      tally.check('eslint', await job(command, { cwd: path.join(PROJECT_DIR, 'tests') }));
    },
  },
  {
    name: 'shellcheck',
    help: 'ShellCheck on the scripts',
    takes: isShellScript,
    run: async (tally, files) => tally.check('shellcheck', await job(['shellcheck', ...files])),
  },
  {
    name: 'layers',
    help: 'includes and calls respect the architecture',
    preset: 'release',
    takes: (file) => /^(common|services)\/.*\.[ch]$/.test(file),
    run: async (tally, _, buildDir) => tally.check('layers', await checkLayers(buildDir)),
  },
  {
    name: 'tidy',
    help: 'clang-tidy on all C',
    preset: 'release',
    takes: (file) => file.endsWith('.c'),
    run: (tally, files, buildDir) =>
      inParallel(files, async (file) =>
        tally.check(
          `clang-tidy ${file}`,
          await job(['clang-tidy', '--quiet', '-p', buildDir, file]),
        ),
      ),
  },
  {
    name: 'unit',
    help: 'cmocka tests, under AddressSanitizer and UndefinedBehaviorSanitizer',
    preset: 'asan',
    takes: (file) => /^tests\/(unit\/[^/]+|simulation)\/[^/]+_test\.c$/.test(file),
    run: runUnitTests,
  },
  {
    name: 'system',
    help: 'tests through the real services, on the release build',
    preset: 'release',
    takes: (file) => SYSTEM_TEST.test(file),
    run: runSystemTests,
  },
  {
    name: 'sanitized',
    help: 'the system tests again, under the sanitizers',
    preset: 'asan',
    takes: (file) => SYSTEM_TEST.test(file),
    run: runSystemTests,
  },
];
