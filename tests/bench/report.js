import { percentile } from './measure.js';

const COMPARED = [
  ['launches_per_s', 'launches/s', 0],
  ['cpu_ms_per_launch', 'CPU ms', 3],
  ['create_p50_ms', 'create ms', 2],
  ['idle_p50_ms', 'idle p50 ms', 2],
  ['idle_p99_ms', 'idle p99 ms', 2],
  ['idle_pss_mb', 'idle PSS MB', 1],
  ['pss_after_storm_mb', 'after storm', 1],
];
const COLUMNS = [['launches', 'storm', 0], ...COMPARED];
const NAME_WIDTH = 18;
const COLUMN_WIDTH = 13;
const NOISY_CORES = 0.1;

/** The median of each number in objects of one shape. */
function medians(samples) {
  if (typeof samples[0] === 'number') {
    return percentile(samples, 0.5);
  }
  const field = (name) => [name, medians(samples.map((sample) => sample[name]))];
  return Object.fromEntries(Object.keys(samples[0]).map(field));
}

function ratiosOf(ours, theirs) {
  const shared = COMPARED.filter(([field]) => field in theirs);
  return Object.fromEntries(shared.map(([field]) => [field, ours[field] / theirs[field]]));
}

/** Each round maps a system's name to its figures. A ratio is taken within a round. */
export function summarize(rounds) {
  const others = Object.keys(rounds[0]).filter((name) => rounds[0].slipway && name !== 'slipway');
  const ratio = (name) => medians(rounds.map((round) => ratiosOf(round.slipway, round[name])));
  return {
    medians: medians(rounds),
    ratios: Object.fromEntries(others.map((name) => [name, ratio(name)])),
  };
}

function line(name, cells) {
  return name.padEnd(NAME_WIDTH) + cells.map((cell) => cell.padStart(COLUMN_WIDTH)).join('');
}

export function formatHeading() {
  return line(
    '',
    COLUMNS.map(([, title]) => title),
  );
}

export function formatFigures(name, figures, fixedDigits) {
  const cells = COLUMNS.map(([field, , digits]) => figures[field]?.toFixed(fixedDigits ?? digits));
  return line(
    name,
    cells.map((cell) => cell ?? ''),
  ).trimEnd();
}

export function formatSummary({ medians: systems, ratios }) {
  const lines = ['Medians', formatHeading()];
  lines.push(...Object.entries(systems).map(([name, figures]) => formatFigures(name, figures)));
  lines.push(
    ...Object.entries(ratios).map(([name, row]) => formatFigures(`slipway / ${name}`, row, 2)),
  );
  lines.push('', 'CPU ms per launch, by process');
  for (const [name, figures] of Object.entries(systems).filter(([, one]) => one.cpu_ms_split)) {
    const parts = Object.entries(figures.cpu_ms_split).map(
      ([part, ms]) => `${part} ${ms.toFixed(3)}`,
    );
    const driver = `(not counted: load driver ${figures.driver_cpu_ms_per_launch.toFixed(3)})`;
    lines.push(`${name}: ${parts.join(', ')} ${driver}`);
    if (figures.other_cores_busy > NOISY_CORES) {
      const busy = figures.other_cores_busy.toFixed(2);
      lines.push(`  other work kept ${busy} cores busy meanwhile: distrust the rate and latency`);
    }
  }
  return lines.join('\n');
}
