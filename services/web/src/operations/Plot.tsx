import type { Queue } from '@schema';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';

import type { Sample } from './queues';

const LEAST_SPAN_S = 60;
const SPARK_HEIGHT_PX = 36;
const PLOT_HEIGHT_PX = 150;

export interface Line {
  name: string;
  /** The name of a colour in tokens.css. */
  colour: string;
  dash?: number[];
  read: (queue: Queue) => number;
}

interface Props {
  label: string;
  lines: Line[];
  samples: Sample[];
  /** Without axes or a legend. */
  spark?: boolean;
}

function styleOf(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function optionsFor({ lines, spark }: Props, width: number): uPlot.Options {
  const axis: uPlot.Axis = {
    show: !spark,
    font: `11px ${styleOf('sans')}`,
    stroke: () => styleOf('muted'),
    grid: { stroke: () => styleOf('line'), width: 1 },
    ticks: { show: false },
  };
  const timeOfDay = (timeS: number) => new Date(timeS * 1000).toTimeString().slice(0, 8);
  return {
    width,
    height: spark ? SPARK_HEIGHT_PX : PLOT_HEIGHT_PX,
    padding: spark ? [2, 2, 2, 2] : [8, 24, 0, 0],
    legend: {
      show: !spark,
      markers: { stroke: (_plot, series) => `var(--${lines[series - 1]?.colour ?? 'line'})` },
    },
    cursor: { show: !spark, y: false, drag: { x: false } },
    scales: {
      x: { range: (plot) => spanOf(plot.data[0]) },
      y: { range: (_plot, _least, most) => [0, Math.max(most || 0, 1) * 1.1] },
    },
    axes: [
      { ...axis, size: 24, space: 80, values: (_plot, times) => times.map(timeOfDay) },
      { ...axis, size: 48 },
    ],
    series: [
      { label: 'At', value: (_plot, timeS) => (timeS ? timeOfDay(timeS) : 'now') },
      ...lines.map(({ name, colour, dash }, index) => ({
        label: name,
        dash,
        width: 1.5,
        stroke: () => styleOf(colour),
        fill: lines.length === 1 ? () => `${styleOf(colour)}22` : undefined,
        points: { show: false },
        // Until the pointer picks a time, the legend has the latest values.
        value: (plot: uPlot, _value: number, _series: number, at: number | null) =>
          plot.data[index + 1]?.at(at ?? -1)?.toLocaleString('en', { maximumFractionDigits: 1 }) ??
          'unknown',
      })),
    ],
  };
}

function spanOf(times: ArrayLike<number>): [number, number] {
  const lastS = times[times.length - 1] ?? 0;
  return [Math.min(times[0] ?? 0, lastS - LEAST_SPAN_S), lastS];
}

/** Its `lines` must not change. */
export function Plot(props: Props) {
  const { label, lines, samples, spark } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const drawn = new uPlot(optionsFor(props, element.clientWidth), undefined, element);
    plot.current = drawn;
    const sizes = new ResizeObserver(() =>
      drawn.setSize({ width: element.clientWidth, height: drawn.height }),
    );
    const themes = new MutationObserver(() => drawn.redraw(false, true));
    sizes.observe(element);
    themes.observe(document.documentElement, { attributeFilter: ['data-theme'] });
    return () => {
      sizes.disconnect();
      themes.disconnect();
      drawn.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    plot.current?.setData([
      samples.map(({ timeS }) => timeS),
      ...lines.map(({ read }) => samples.map(({ sum }) => (sum ? read(sum) : null))),
    ]);
  }, [samples]);

  return <div ref={box} class={spark ? 'plot spark' : 'plot'} role="img" aria-label={label} />;
}
