// Which of the manual's lines of shell are run. One that is of neither kind fails the test.
import { bareWords } from './pages.js';

/** Lines that are not run, each with the reason. Their commands, flags and paths are checked. */
const EXEMPTIONS = [
  [/\[-|…|\.\.\./, 'a synopsis, or it leaves out a secret'],
  [/^\w+=TEXT$/, 'the value of a setting'],
  [/\b(docker|helm|kubectl|sudo)\b/, 'changes a machine; tests/deploy tries those files'],
  [/^(\w+=\S+ )*(tests\/|deploy\/|build\/|cmake |node )/, 'builds or tests the project'],
  [/\bslipway up\b/, 'stays running; tests/system/up*.test.js try it'],
  [/^(prometheus|python3 -m http\.server) /, 'stays running, on a fixed port'],
  [/^api \/events/, 'streams until it is interrupted; see api-events.test.js'],
  [/^slipway attach |--edit|task recover \w+$/, 'needs a person at a terminal'],
  [/^pg_(restore|basebackup) /, 'needs a server of its own; see backup.test.js'],
  [/^slipway storm replay /, 'takes minutes; see storm-replay.test.js'],
];

const PROGRAMS = 'slipway api curl git cd cp cat export grep psql pg_dump umask'.split(' ');

/** Flags of other programs, which the prose names by themselves and no line of its page uses. */
export const FOREIGN_FLAGS = ['--concurrency', '--filter', '--launches', '--volumes'];

export function isExempt(line) {
  const words = bareWords(line).trim();
  return EXEMPTIONS.some(([pattern]) => pattern.test(words));
}

/** Whether it starts with a program that does no harm in the test's own folder. */
export function isRunnable(line) {
  return PROGRAMS.includes(line.match(/^(?:\w+=\$)?\(?([\w-]+)/)?.[1]);
}
