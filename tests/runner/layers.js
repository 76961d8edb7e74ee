// The rules of the architecture that the compiler does not enforce.
import { job } from './jobs.js';
import { SOURCES, readSource } from './sources.js';

const TOP_FOLDERS = ['.ci', 'common', 'deploy', 'docs', 'proto', 'services', 'tests'];
// Lowest first: a library includes only those before it.
const COMMON_LAYERS = [
  'base',
  'json',
  'agents',
  'failure',
  'workflow-file',
  'api',
  'service',
  'http',
  'http-client',
  'bus',
  'db',
];

// Headers that a folder must not reach, even through other headers.
const FORBIDDEN_HEADERS = [
  ['services/workflow-engine/rules/', /^(libpq|czmq|zmq|event2|curl|common\/(db|bus|service)\/)/],
  ['services/launcher/', /^(libpq|common\/db\/)/],
];

// What a built file must not call, and the reason.
const FORBIDDEN_SYMBOLS = [
  ['bin/slipway-launcher', /^PQ/, 'agents run beside the launcher, so it has no database client'],
  [
    'bin/slipway-workflow-engine',
    /^(v?fork|posix_spawnp?|exec[lv]p?e?|popen|system)$/,
    'the engine runs no child process',
  ],
  [
    'services/workflow-engine/rules/libslipway_rules.a',
    /^(PQ|zmq_|zsock_|randombytes_|log_write$|clock_(now|monotonic|gettime)|time$|f?open$)/,
    'the rules have no input or output, clock or randomness',
  ],
];

function includesOf(file) {
  return [...readSource(file).matchAll(/^#include ["<](.+)[">]/gm)].map((match) => match[1]);
}

function mayInclude(file, header) {
  const [top, component] = file.split('/');
  const [headerTop, headerComponent] = header.split('/');
  if (header.includes('..')) {
    return false;
  }
  switch (headerTop) {
    case 'tests':
      return top === 'tests';
    case 'services':
      return top === 'tests' || (top === 'services' && component === headerComponent);
    case 'common':
      return (
        top !== 'common' ||
        COMMON_LAYERS.indexOf(headerComponent) <= COMMON_LAYERS.indexOf(component)
      );
    default:
      return true;
  }
}

function reachableHeaders(file) {
  const reached = new Set(includesOf(file));
  // A Set's iterator also visits what is added meanwhile.
  for (const header of reached) {
    if (SOURCES.includes(header)) {
      includesOf(header).forEach((next) => reached.add(next));
    }
  }
  return [...reached];
}

function* violationsOfFile(file) {
  const [top, component, ...rest] = file.split('/');
  if (component && !TOP_FOLDERS.includes(top)) {
    yield `${file}: ${top}/ is not one of the top-level folders`;
  }
  if (top === 'common' && rest.length > 0 && !COMMON_LAYERS.includes(component)) {
    yield `${file}: give common/${component} its place in COMMON_LAYERS`;
  }
  if (!/\.[ch]$/.test(file)) {
    return;
  }
  for (const header of includesOf(file).filter((one) => !mayInclude(file, one))) {
    yield `${file}: includes ${header}, which is not in a layer below it`;
  }
  for (const [, pattern] of FORBIDDEN_HEADERS.filter(([folder]) => file.startsWith(folder))) {
    for (const header of reachableHeaders(file).filter((one) => pattern.test(one))) {
      yield `${file}: must not reach ${header}`;
    }
  }
}

/** Checks the sources, and the files built in `buildDir`. Returns {ok, output}. */
export async function checkLayers(buildDir) {
  const violations = SOURCES.flatMap((file) => [...violationsOfFile(file)]);
  for (const [file, pattern, reason] of FORBIDDEN_SYMBOLS) {
    const { ok, output } = await job(['nm', '--undefined-only', `${buildDir}/${file}`]);
    const symbols = [...output.matchAll(/ U (\w+)/g)].map((match) => match[1]);
    for (const symbol of new Set(symbols.filter((one) => pattern.test(one)))) {
      violations.push(`${file}: calls ${symbol}, but ${reason}`);
    }
    if (!ok) {
      violations.push(output);
    }
  }
  return { ok: violations.length === 0, output: violations.join('\n') };
}
