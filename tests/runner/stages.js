import path from 'node:path';

import { formatCommands } from './formatters.js';
import { inParallel, job } from './jobs.js';
import { checkLayers } from './layers.js';
import { npmProgram, readSource } from './sources.js';
import { runSystemTests, runUnitTests } from './suites.js';

const ON_MACHINES = ['tests/support/isolate', '--machines'];

export const BUILD_DIRS = { release: 'build', asan: 'build/asan' };

const SYSTEM_TEST = /^tests\/system\/.*\.test\.js$/;

// System tests spend half their time waiting for leases, timers and the disk.
const runTwoPerCore = (tally, files, buildDir) => runSystemTests(tally, files, buildDir, [], 2);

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
    help: 'ESLint on the JavaScript and TypeScript',
    // The build generates the types that the TypeScript rules need.
    preset: 'release',
    takes: (file) => /\.(m?js|tsx?)$/.test(file),
    async run(tally, files) {
      const options = ['--config=tests/eslint.config.js', '--max-warnings=0'];
      tally.check('eslint', await job([npmProgram('eslint'), ...options, ...files]));
    },
  },
  {
    name: 'types',
    help: "the web app's TypeScript, against types generated from the API",
    preset: 'release',
    takes: (file) => /\.tsx?$/.test(file),
    run: async (tally) =>
      tally.check('tsc', await job([npmProgram('tsc'), '--project', 'services/web'])),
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
    run: runTwoPerCore,
  },
  {
    name: 'faults',
    help: 'kills, freezes, partitions, failovers and full disks, in private namespaces',
    preset: 'release',
    takes: (file) => /^tests\/faults\/.*\.test\.js$/.test(file),
    run: (tally, files, buildDir) => runSystemTests(tally, files, buildDir, ON_MACHINES),
  },
  {
    name: 'monitoring',
    help: 'a real Prometheus on the release build, with the shipped dashboard and alerts',
    preset: 'release',
    takes: (file) => /^tests\/monitoring\/.*\.test\.js$/.test(file),
    run: runSystemTests,
  },
  {
    name: 'browser',
    help: 'the web app in Chromium, through the real services',
    preset: 'release',
    takes: (file) => /^tests\/browser\/.*\.test\.js$/.test(file),
    run: runSystemTests,
  },
  {
    name: 'deploy',
    help: 'the Dockerfile, Compose file, Helm chart, systemd units and proxy, as plain processes',
    preset: 'release',
    takes: (file) => /^tests\/deploy\/.*\.test\.js$/.test(file),
    async run(tally, files, buildDir) {
      const tools = ['helm=kubernetes-helm', 'docker-compose=docker-compose'];
      const installed =
        tally.check('npm', await job(['deploy/install-npm-packages', 'tests/deploy'])) &&
        tally.check('tools', await job(['tests/deploy/install-tools', ...tools]));
      if (installed) {
        await runSystemTests(tally, files, buildDir, ON_MACHINES);
      }
    },
  },
  {
    name: 'sanitized',
    help: 'the system tests again, under the sanitizers',
    preset: 'asan',
    takes: (file) => SYSTEM_TEST.test(file),
    run: runTwoPerCore,
  },
];
