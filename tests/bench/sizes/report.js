import { percentile } from '../measure.js';

const GOAL_P99_MS = 10;
const GOAL_RATIO = 1.5;
const TITLE_WIDTH = 60;
const COLUMN_WIDTH = 10;

const figure = (ms) => (ms === undefined ? '' : ms.toFixed(ms < 100 ? 1 : 0));

function line(title, cells) {
  const row = title.padEnd(TITLE_WIDTH) + cells.map((cell) => cell.padStart(COLUMN_WIDTH)).join('');
  return row.trimEnd();
}

/** A row for each thing that the largest instance timed, the slowest first. */
export function tabulate(instances) {
  const summaryOf = (times) =>
    times && {
      p50_ms: percentile(times, 0.5),
      p99_ms: percentile(times, 0.99),
      runs: times.length,
    };
  const rows = [...instances.at(-1).timesMs.keys()].map((title) => ({
    title,
    bySize: instances.map(({ timesMs }) => summaryOf(timesMs.get(title))),
  }));
  return rows.sort((a, b) => b.bySize.at(-1).p50_ms - a.bySize.at(-1).p50_ms);
}

/** The largest size against the one before it. */
function growth({ bySize }, field) {
  return bySize.at(-2) && bySize.at(-1)[field] / bySize.at(-2)[field];
}

function formatRows(heading, rows, sizes, shown) {
  const cellsOf = (row) => [
    ...row.bySize.map((summary) => figure(summary?.p50_ms)),
    growth(row, 'p50_ms')?.toFixed(1) ?? '',
  ];
  const lines = rows.slice(0, shown).map((row) => line(row.title, cellsOf(row)));
  if (rows.length > shown) {
    const slowest = figure(rows[shown].bySize.at(-1).p50_ms);
    lines.push(`and ${rows.length - shown} more, each within ${slowest} ms`);
  }
  return rows.length > 0 ? [line(heading, [...sizes, 'growth']), ...lines, ''] : [];
}

export function meetsGoal(row) {
  const ratios = ['p50_ms', 'p99_ms'].map((field) => growth(row, field) ?? 1);
  return row.bySize.at(-1).p99_ms < GOAL_P99_MS && Math.max(...ratios) <= GOAL_RATIO;
}

function formatGoals(rows, sizes) {
  const cellsOf = (row) => [
    ...row.bySize.map(({ p50_ms: p50, p99_ms: p99 }) => `${figure(p50)}/${figure(p99)}`),
    ['p50_ms', 'p99_ms'].map((field) => growth(row, field)?.toFixed(1)).join('/'),
    meetsGoal(row) ? 'met' : 'MISSED',
  ];
  const heading = `Goal: p99 under ${GOAL_P99_MS} ms, growth within ${GOAL_RATIO}; p50/p99 ms`;
  const lines = rows.map((row) => line(row.title, cellsOf(row)));
  return rows.length > 0 ? [line(heading, [...sizes, 'growth']), ...lines, ''] : [];
}

/** `shown` is how many rows each surface gets. */
export function formatReport({ sizes, rows, goals, large, untimed }, shown) {
  const titles = sizes.map((size) => size.toLocaleString('en'));
  const ofSurface = (surface) => rows.filter(({ title }) => title.startsWith(surface));
  return [
    ...['route', 'tool', 'command', 'screen'].flatMap((surface) =>
      formatRows(
        `Median ms of each ${surface}, by stored tasks`,
        ofSurface(surface),
        titles,
        shown,
      ),
    ),
    ...formatRows('Median ms with one large thing', large, titles, shown),
    ...formatGoals(goals, titles),
    ...(untimed.length > 0 ? [`Not timed: ${untimed.join(', ')}`] : []),
  ].join('\n');
}
