// Whether a long storm's samples show a leak, or a fall in rate.
import { sum } from '../accounting.js';
import { percentile } from '../measure.js';

const MILLION = 1_000_000;
const NEAR_TASKS = 100_000;
const LEAST_RATE_AT_END = 0.9;
const LEAST_RATE_AT_MILLION = 0.8;
const MOST_GROWTH = 1.1;
// What a small figure may grow by besides: an allocator's next block, or a table's next file.
const RESOURCES = [
  { field: 'pss_mb', title: 'PSS, MB', slack: 2 },
  { field: 'descriptors', title: 'descriptors', slack: 16 },
];

function fifth(samples, index) {
  const edge = (place) => Math.round((samples.length * place) / 5);
  return samples.slice(edge(index), edge(index + 1));
}

const median = (samples, figureOf) => percentile(samples.map(figureOf), 0.5);
// A mean, so that a stall counts.
const rateOf = (samples) => sum(samples.map((sample) => sample.launches_per_s)) / samples.length;
const limitOf = (samples) => median(samples, (sample) => sample.limit_per_s);

function row(title, early, late, remark) {
  return `${title.padEnd(40)}${early.padStart(9)}${late.padStart(9)}  ${remark}`.trimEnd();
}

/** The ratio that counts is corrected by that of the limit, which is the machine's own drift. */
function compareRates(title, early, late, least) {
  const ratio = rateOf(late) / rateOf(early);
  const corrected = ratio / (limitOf(late) / limitOf(early));
  const passed = corrected >= least;
  const verdict = passed ? 'ok' : `FELL below ${least}`;
  const remark = `${ratio.toFixed(2)}, or ${corrected.toFixed(2)} without the drift: ${verdict}`;
  return { passed, line: row(title, rateOf(early).toFixed(0), rateOf(late).toFixed(0), remark) };
}

function judgeMillion(samples) {
  const title = 'launches/s, empty and at a million';
  if (samples.at(-1).stored_tasks < MILLION) {
    return { passed: true, line: row(title, '', '', 'not measured: the storm was too short') };
  }
  const between = (least, most) =>
    samples.filter(({ stored_tasks: tasks }) => tasks >= least && tasks <= most);
  const late = between(MILLION - NEAR_TASKS, MILLION + NEAR_TASKS);
  return compareRates(title, between(0, NEAR_TASKS), late, LEAST_RATE_AT_MILLION);
}

/** Caches and pools fill during the first fifth, so the last is held against the second. */
function judgeResource(samples, name, { field, title, slack }) {
  const figureOf = (sample) => sample.processes[name][field];
  const [early, late] = [1, 4].map((index) => median(fifth(samples, index), figureOf));
  const passed = late <= early * MOST_GROWTH + slack;
  const figures = [early, late].map((figure) => String(+figure.toFixed(1)));
  return { passed, line: row(`${name}: ${title}`, ...figures, passed ? 'ok' : 'GREW') };
}

export function judge(samples) {
  const [first, last] = [fifth(samples, 0), fifth(samples, 4)];
  const names = Object.keys(samples[0].processes);
  const checks = [
    compareRates('launches/s, first and last fifth', first, last, LEAST_RATE_AT_END),
    judgeMillion(samples),
    ...RESOURCES.flatMap((resource) => names.map((name) => judgeResource(samples, name, resource))),
  ];
  return {
    passed: checks.every(({ passed }) => passed),
    lines: [row('', 'early', 'late', ''), ...checks.map(({ line }) => line)],
  };
}
