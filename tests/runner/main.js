// The program behind tests/run.
import { job } from './jobs.js';
import { SOURCES, fromProjectRoot } from './sources.js';
import { BUILD_DIRS, STAGES } from './stages.js';
import { Tally } from './tally.js';

const USAGE = `Usage: tests/run [STAGE]... [FILE or FOLDER]...

Runs the stages named, or all, on the files named, or all. Each builds what it needs.

${STAGES.map(({ name, help }) => `  ${name.padEnd(12)}${help}`).join('\n')}`;

const tally = new Tally();
const builtPresets = new Map();

function refuse(reason) {
  console.error(`${reason}\n\n${USAGE}`);
  process.exit(2);
}

function sourcesAt(argument) {
  const place = fromProjectRoot(argument);
  const files = SOURCES.filter((file) => file === place || file.startsWith(`${place}/`));
  return files.length > 0 ? files : refuse(`"${argument}" is neither a stage nor a source.`);
}

/** The stages that the arguments ask for, each with its `files`. */
function plan(args) {
  const named = STAGES.filter((stage) => args.includes(stage.name));
  const places = args.filter((argument) => !named.some((stage) => stage.name === argument));
  const files = places.length > 0 ? places.flatMap(sourcesAt) : SOURCES;
  const stages = (named.length > 0 ? named : STAGES)
    .map((stage) => ({ ...stage, files: files.filter(stage.takes) }))
    .filter((stage) => stage.files.length > 0);
  return stages.length > 0 ? stages : refuse('No stage applies to those files.');
}

async function timed(title, work) {
  console.log(`== ${title}`);
  const beganMs = performance.now();
  const result = await work();
  console.log(`   ${title} took ${((performance.now() - beganMs) / 1000).toFixed(0)} s`);
  return result;
}

async function build(preset) {
  const title = `build ${preset}`;
  const step = async (...args) => tally.check(title, await job(['cmake', ...args]));
  if (!builtPresets.has(preset)) {
    const work = async () =>
      (await step('--preset', preset)) && step('--build', '--preset', preset);
    builtPresets.set(preset, await timed(title, work));
  }
  return builtPresets.get(preset);
}

const args = process.argv.slice(2);
if (args.includes('--help')) {
  console.log(USAGE);
} else {
  for (const { name, preset, files, run } of plan(args)) {
    if (!preset || (await build(preset))) {
      await timed(name, () => run(tally, files, BUILD_DIRS[preset]));
    }
  }
  process.exitCode = tally.conclude();
}
