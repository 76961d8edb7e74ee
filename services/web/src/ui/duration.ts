const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

function pair(large: number, largeUnit: string, small: number, smallUnit: string): string {
  return `${large} ${largeUnit}${small ? ` ${small} ${smallUnit}` : ''}`;
}

export function duration(ms: number): string {
  const whole = (unitMs: number, withinMs = Infinity) => Math.floor((ms % withinMs) / unitMs);
  if (ms < SECOND_MS) {
    return ms > 0 && ms < 1 ? '<1 ms' : `${Math.floor(ms)} ms`;
  }
  if (ms < MINUTE_MS) {
    return `${ms < 10 * SECOND_MS ? whole(100) / 10 : whole(SECOND_MS)} s`;
  }
  if (ms < HOUR_MS) {
    return pair(whole(MINUTE_MS), 'min', whole(SECOND_MS, MINUTE_MS), 's');
  }
  return ms < DAY_MS
    ? pair(whole(HOUR_MS), 'h', whole(MINUTE_MS, HOUR_MS), 'min')
    : pair(whole(DAY_MS), 'd', whole(HOUR_MS, DAY_MS), 'h');
}

/** The local time of day, and the date too unless it is today's. */
export function clockTime(moment: number | string = 0): string {
  const date = new Date(moment);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    dateStyle: isToday ? undefined : 'medium',
    timeStyle: 'short',
    hourCycle: 'h23',
  });
}
