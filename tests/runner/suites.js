// Runs test programs, and counts their cases.
import path from 'node:path';

import { PROJECT_DIR, readLines, temporaryFolder } from '../support/paths.js';
import { inParallel, job } from './jobs.js';

const PROGRAM_TIMEOUT_MS = 3 * 60_000;
const REPORTER = new URL('reporter.js', import.meta.url).href;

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
    tally.recordProgram(file, cases, result);
  });
}

/** Runs node:test files against the programs in `buildDir`, each through `wrapper`. */
export function runSystemTests(tally, files, buildDir, wrapper = [], perCore = 1) {
  const runFile = async (file) => {
    const casesFile = path.join(temporaryFolder('cases'), 'cases.jsonl');
    const command = [
      ...wrapper,
      process.execPath,
      ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
      ...[`--test-reporter=${REPORTER}`, `--test-reporter-destination=${casesFile}`],
      file,
    ];
    const env = { SLIPWAY_BIN_DIR: path.join(buildDir, 'bin') };
    const result = await job(command, { env, timeoutMs: PROGRAM_TIMEOUT_MS });
    const cases = readLines(casesFile).map((line) => JSON.parse(line));
    tally.recordProgram(file, cases, result);
  };
  return inParallel(files, runFile, perCore);
}
