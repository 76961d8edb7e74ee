// The program behind tests/format.
import { formatCommands } from './formatters.js';
import { job } from './jobs.js';
import { SOURCES, fromProjectRoot } from './sources.js';

const named = process.argv.slice(2).map(fromProjectRoot);
for (const command of formatCommands(named.length > 0 ? named : SOURCES, 'write')) {
  const { ok, output } = await job(command);
  if (!ok) {
    console.error(output);
    process.exitCode = 1;
  }
}
