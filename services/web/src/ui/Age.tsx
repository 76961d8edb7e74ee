import { Store, useStore } from '../state/store';

const MINUTE_MS = 60_000;
const UNITS = [
  ['d', 24 * 60 * MINUTE_MS],
  ['h', 60 * MINUTE_MS],
  ['m', MINUTE_MS],
] as const;

const tick = new Store(0);
setInterval(() => tick.set(tick.value + 1), MINUTE_MS / 2);

/** How long ago something happened. Its tooltip has the exact time. */
export function Age({ of }: { of?: string }) {
  useStore(tick);
  if (!of) {
    return null;
  }
  const ageMs = Date.now() - Date.parse(of);
  const unit = UNITS.find(([, sizeMs]) => ageMs >= sizeMs);
  return (
    <time
      dateTime={of}
      onPointerEnter={(event) => (event.currentTarget.title = new Date(of).toLocaleString())}
    >
      {unit ? `${Math.floor(ageMs / unit[1])}${unit[0]} ago` : 'just now'}
    </time>
  );
}
