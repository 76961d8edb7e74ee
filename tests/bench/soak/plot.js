// A long storm's samples as SVG. It has no background, and only colours of middling lightness, so
// it reads on a light page and on a dark one.
const INK = '#768390';
const COLOURS = {
  Slipway: '#2f81f7',
  'the process alone': INK,
  gateway: '#2f81f7',
  'workflow-engine': '#d1700f',
  launcher: '#2a9d56',
  guardian: '#1d9aa8',
  'error-projector': '#a371f7',
  postgres: '#db5c8e',
};
const WIDTH = 760;
const [LEFT, RIGHT] = [56, 620];
const PANEL_HEIGHT = 160;
const [ABOVE, BELOW] = [30, 12];
const AXIS_HEIGHT = 44;
const LABEL_HEIGHT = 14;
const TIME_TICKS = 5;

const number = (value) => value.toLocaleString('en', { maximumFractionDigits: 1 });

function text(x, y, content, attributes = '') {
  return `<text x="${x.toFixed(0)}" y="${y.toFixed(0)}" ${attributes}>${content}</text>`;
}

/** The least round number that is no smaller. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return unit * [1, 2, 3, 4, 5, 6, 8, 10].find((factor) => factor * unit >= value);
}

/** Each line's name stands beside its end, moved up as far as the names below it require. */
function drawNames(lines, yOf) {
  const lowestFirst = [...lines].sort((a, b) => a.values.at(-1) - b.values.at(-1));
  let ceiling = Infinity;
  return lowestFirst.map(({ name, values }) => {
    ceiling = Math.min(yOf(values.at(-1)) + 4, ceiling - LABEL_HEIGHT);
    return text(RIGHT + 8, ceiling, name, `fill="${COLOURS[name] ?? INK}"`);
  });
}

function drawPanel({ title, lines }, index, xs) {
  const top = index * PANEL_HEIGHT + ABOVE;
  const height = PANEL_HEIGHT - ABOVE - BELOW;
  const most = roundUp(Math.max(...lines.flatMap(({ values }) => values)));
  const yOf = (value) => top + height * (1 - value / most);
  const rules = [0, most / 2, most].flatMap((value) => [
    `<path d="M${LEFT} ${yOf(value)}H${RIGHT}" stroke="${INK}" stroke-opacity="0.35"/>`,
    text(LEFT - 6, yOf(value) + 4, number(value), 'text-anchor="end"'),
  ]);
  const curves = lines.map(({ name, values }) => {
    const points = values.map((value, i) => `${xs[i].toFixed(1)},${yOf(value).toFixed(1)}`);
    const style = `fill="none" stroke="${COLOURS[name] ?? INK}" stroke-width="1.5"`;
    return `<polyline ${style} points="${points.join(' ')}"/>`;
  });
  const heading = text(LEFT, top - 10, title, 'font-weight="bold"');
  return [heading, ...rules, ...curves, ...drawNames(lines, yOf)];
}

function drawTimeAxis(samples, top) {
  const endS = samples.at(-1).at_s;
  const ticks = Array.from({ length: TIME_TICKS }, (_, i) => i / (TIME_TICKS - 1));
  const labels = ticks.flatMap((part) => {
    const x = LEFT + part * (RIGHT - LEFT);
    const stored = samples.findLast((sample) => sample.at_s <= part * endS)?.stored_tasks ?? 0;
    return [
      text(x, top + 8, number((part * endS) / 60), 'text-anchor="middle"'),
      text(x, top + 26, number(stored), 'text-anchor="middle"'),
    ];
  });
  return [
    ...labels,
    text(RIGHT + 44, top + 8, 'minutes'),
    text(RIGHT + 44, top + 26, 'stored tasks'),
  ];
}

function panelsOf(samples) {
  const line = (name, figureOf) => ({ name, values: samples.map(figureOf) });
  const uses = (names, field) =>
    names.map((name) => line(name, (sample) => sample.processes[name][field]));
  const services = Object.keys(samples[0].processes).filter((name) => name !== 'postgres');
  const rates = [
    line('Slipway', (sample) => sample.launches_per_s),
    line('the process alone', (sample) => sample.limit_per_s),
  ];
  return [
    { title: 'Launches a second', lines: rates },
    { title: 'Memory of the services (PSS, MB)', lines: uses(services, 'pss_mb') },
    { title: 'Memory of PostgreSQL (PSS, MB)', lines: uses(['postgres'], 'pss_mb') },
    { title: 'Open descriptors', lines: uses([...services, 'postgres'], 'descriptors') },
  ];
}

export function drawPlot(samples) {
  const panels = panelsOf(samples);
  const xs = samples.map(({ at_s: atS }) => LEFT + ((RIGHT - LEFT) * atS) / samples.at(-1).at_s);
  const bottom = panels.length * PANEL_HEIGHT;
  const size = `width="${WIDTH}" height="${bottom + AXIS_HEIGHT}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${bottom + AXIS_HEIGHT}"`,
    `  role="img" font-family="sans-serif" font-size="12" fill="${INK}">`,
    '<title>The rate, memory and descriptors of a long launch storm</title>',
    ...panels.flatMap((panel, index) => drawPanel(panel, index, xs)),
    ...drawTimeAxis(samples, bottom),
    '</svg>\n',
  ].join('\n');
}
