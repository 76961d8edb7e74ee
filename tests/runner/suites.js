// Runs test programs, and counts their cases.
import path from 'node:path';

import { PROJECT_DIR, readLines, temporaryFolder } from '../support/paths.js';
import { inParallel, job } from './jobs.js';

const PROGRAM_TIMEOUT_MS = 3 * 60_000;
const REPORTER = new URL('reporter.js', import.meta.url).href;
const CLUSTER_MAKER = 'tests/runner/make-clusters.js';

let clusters;

/** The folder of databases that stacks copy. If it cannot be made, each stack shows why. */
async function makeClusters(tally, binDir) {
  const folder = temporaryFolder('clusters');
  const result = await job([process.execPath, CLUSTER_MAKER, folder], {
    env: { SLIPWAY_BIN_DIR: binDir },
  });
  return tally.check('a first start', result) ? folder : '';
}

/** Runs the cmocka programs of these sources, as built in `buildDir`. */
export function runUnitTests(tally, files, buildDir) {
  return inParallel(files, async (file) => {
    const name = `${path.basename(path.dirname(file))}_${path.basename(file, '.c')}`;
    const env = { CMOCKA_MESSAGE_OUTPUT: 'STDOUT', UBSAN_OPTIONS: 'print_stacktrace=1' };
    const command = [path.join(PROJECT_DIR, buildDir, 'unit', name)];
    const result = await job(command, { env, timeoutMs: PROGRAM_TIMEOUT_MS });
    const marked = (pattern) => [...result.output.matchAll(pattern)].map((match) => match[1]);
    const passed = marked(/\[ +OK \] (.+)/g);
    const cases = marked(/\[ RUN +\] (.+)/g).map((one) => ({
      name: one,
      ok: passed.includes(one),
    }));
    tally.recordProgram(file, cases, result, buildDir);
  });
}

/** Runs node:test files against the programs in `buildDir`, each through `wrapper`. */
export async function runSystemTests(tally, files, buildDir, wrapper = [], perCore = 1) {
  const binDir = path.join(buildDir, 'bin');
  clusters ??= makeClusters(tally, binDir);
  const env = { SLIPWAY_BIN_DIR: binDir, SLIPWAY_TEST_CLUSTERS: await clusters };
  const runFile = async (file) => {
    const casesFile = path.join(temporaryFolder('cases'), 'cases.jsonl');
    const command = [
      ...wrapper,
      process.execPath,
      ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
      ...[`--test-reporter=${REPORTER}`, `--test-reporter-destination=${casesFile}`],
      file,
    ];
    const result = await job(command, { env, timeoutMs: PROGRAM_TIMEOUT_MS });
    const cases = readLines(casesFile).map((line) => JSON.parse(line));
    tally.recordProgram(file, cases, result, buildDir);
  };
  return inParallel(files, runFile, perCore);
}
