// The program behind tests/run.
import { computation, job, putTestsFirst } from './jobs.js';
import { SOURCES, fromProjectRoot } from './sources.js';
import { BUILD_DIRS, STAGES } from './stages.js';
import { Tally } from './tally.js';

const USAGE = `Usage: tests/run [STAGE]... [FILE or FOLDER]...

Runs the stages named, or all, on the files named, or all. Each builds what it needs.

${STAGES.map(({ name, help }) => `  ${name.padEnd(12)}${help}`).join('\n')}`;

const tally = new Tally();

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

/** Stages overlap, so this is the time since the beginning. */
function announceEnd(title) {
  console.log(`== ${title} ended at ${(performance.now() / 1000).toFixed(0)} s`);
}

async function build(preset, runJob) {
  const title = `build ${preset}`;
  const step = async (...args) => tally.check(title, await runJob(['cmake', ...args]));
  const built = (await step('--preset', preset)) && (await step('--build', '--preset', preset));
  announceEnd(title);
  return built;
}

/** By preset, whether it was built. They share the web app's packages, so they take turns. */
function beginBuilds(stages) {
  const builds = new Map();
  let previous;
  for (const preset of Object.keys(BUILD_DIRS)) {
    if (stages.some((stage) => stage.preset === preset)) {
      previous = previous?.then(() => build(preset, computation)) ?? build(preset, job);
      builds.set(preset, previous);
    }
  }
  return builds;
}

async function runTogether(stages) {
  console.log(`== ${stages.map(({ name }) => name).join(', ')}`);
  if (stages.some((stage) => stage.waits)) {
    putTestsFirst();
  }
  const builds = beginBuilds(stages);
  const runStage = async ({ name, preset, files, run }) => {
    if (!preset || (await builds.get(preset))) {
      await run(tally, files, BUILD_DIRS[preset]);
      announceEnd(name);
    }
  };
  await Promise.all(stages.map(runStage));
}

const args = process.argv.slice(2);
if (args.includes('--help')) {
  console.log(USAGE);
} else {
  await runTogether(plan(args));
  process.exitCode = tally.conclude();
}
