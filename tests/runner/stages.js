import path from 'node:path';

import { formatCommands } from './formatters.js';
import { check, job } from './jobs.js';
import { checkLayers } from './layers.js';
import { npmProgram, readSource } from './sources.js';
import { runSystemTests, runUnitTests } from './suites.js';

const ON_MACHINES = ['tests/support/isolate', '--machines'];

export const BUILD_DIRS = { release: 'build', asan: 'build/asan' };

const SYSTEM_TEST = /^tests\/system\/.*\.test\.js$/;

// System tests spend half their time waiting for leases, timers and the disk.
const runTwoPerCore = (tally, files, buildDir) => runSystemTests(tally, files, buildDir, [], 2);

/** Debian packages neither Helm nor this Compose, so a machine may have no way to get them. */
async function runDeployTests(tally, files, buildDir) {
  const NO_MICROMAMBA = 69;
  const tools = ['helm=kubernetes-helm', 'docker-compose=docker-compose'];
  if (!tally.check('npm', await job(['deploy/install-npm-packages', 'tests/deploy']))) {
    return;
  }
  const fetched = await job(['tests/deploy/install-tools', ...tools]);
  if (fetched.status === NO_MICROMAMBA) {
    const skipped = files.filter((file) => /(helm|compose)\.test/.test(file));
    skipped.forEach((file) => console.log(`SKIP ${file}: ${fetched.output.trim()}`));
    const others = files.filter((file) => !skipped.includes(file));
    await runSystemTests(tally, others, buildDir, ON_MACHINES);
  } else if (tally.check('tools', fetched)) {
    await runSystemTests(tally, files, buildDir, ON_MACHINES);
  }
}

function isShellScript(file) {
  return /^#!.*\b(ba)?sh\b/.test(readSource(file));
}

function checkEach(tally, commands, nameOf) {
  return Promise.all(commands.map(async (one) => tally.check(nameOf(one), await check(one))));
}

/**
 * A stage runs on the files that it `takes`, once its `preset` is built. Tests start in this order,
 * and checks and the second build use the time in which a stage `waits`. So the idlest come first.
 */
export const STAGES = [
  {
    name: 'format',
    help: 'clang-format and Prettier change nothing (tests/format makes it so)',
    takes: (file) => formatCommands([file], 'check').length > 0,
    run: (tally, files) =>
      checkEach(tally, formatCommands(files, 'check'), ([program]) => path.basename(program)),
  },
  {
    name: 'eslint',
    help: 'ESLint on the JavaScript and TypeScript',
    // The build generates the types that the TypeScript rules need.
    preset: 'release',
    takes: (file) => /\.(m?js|tsx?)$/.test(file),
    async run(tally, files) {
      const options = ['--config=tests/eslint.config.js', '--max-warnings=0'];
      tally.check('eslint', await check([npmProgram('eslint'), ...options, ...files]));
    },
  },
  {
    name: 'types',
    help: "the web app's TypeScript, against types generated from the API",
    preset: 'release',
    takes: (file) => /\.tsx?$/.test(file),
    run: async (tally) =>
      tally.check('tsc', await check([npmProgram('tsc'), '--project', 'services/web'])),
  },
  {
    name: 'shellcheck',
    help: 'ShellCheck on the scripts',
    takes: isShellScript,
    run: async (tally, files) => tally.check('shellcheck', await check(['shellcheck', ...files])),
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
      checkEach(
        tally,
        files.map((file) => ['clang-tidy', '--quiet', '-p', buildDir, file]),
        (command) => `clang-tidy ${command.at(-1)}`,
      ),
  },
  {
    name: 'faults',
    help: 'kills, freezes, partitions, failovers and full disks, in private namespaces',
    preset: 'release',
    waits: true,
    takes: (file) => /^tests\/faults\/.*\.test\.js$/.test(file),
    run: (tally, files, buildDir) => runSystemTests(tally, files, buildDir, ON_MACHINES),
  },
  {
    name: 'monitoring',
    help: 'a real Prometheus on the release build, with the shipped dashboard and alerts',
    preset: 'release',
    waits: true,
    takes: (file) => /^tests\/monitoring\/.*\.test\.js$/.test(file),
    run: runSystemTests,
  },
  {
    name: 'system',
    help: 'tests through the real services, on the release build',
    preset: 'release',
    waits: true,
    takes: (file) => SYSTEM_TEST.test(file),
    run: runTwoPerCore,
  },
  {
    name: 'browser',
    help: 'the web app in Chromium, through the real services',
    preset: 'release',
    waits: true,
    takes: (file) => /^tests\/browser\/.*\.test\.js$/.test(file),
    run: runSystemTests,
  },
  {
    name: 'deploy',
    help: 'the Dockerfile, Compose file, Helm chart, systemd units and proxy, as plain processes',
    preset: 'release',
    waits: true,
    takes: (file) => /^tests\/deploy\/.*\.test\.js$/.test(file),
    run: runDeployTests,
  },
  {
    name: 'unit',
    help: 'cmocka tests, under AddressSanitizer and UndefinedBehaviorSanitizer',
    preset: 'asan',
    takes: (file) => /^tests\/(unit\/[^/]+|simulation|fuzz)\/[^/]+_test\.c$/.test(file),
    run: runUnitTests,
  },
  {
    name: 'sanitized',
    help: 'the system tests again, under the sanitizers',
    preset: 'asan',
    waits: true,
    takes: (file) => SYSTEM_TEST.test(file),
    run: runTwoPerCore,
  },
];
