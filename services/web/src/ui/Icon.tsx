const CIRCLE = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2';

const PATHS = {
  alert: 'M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1',
  archive: 'M2 3h12v3H2zM3 6v7h10V6M6.5 9h3',
  back: 'M13 8H3M7 4 3 8l4 4',
  branch:
    'M4.5 2v8M4.5 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4M11.5 2.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4M11.5 6.5c0 3.5-2 5.5-5 5.5',
  check: 'm3 8.5 3.2 3L13 4.5',
  chevron: 'm6 3.5 4.5 4.5L6 12.5',
  clock: `${CIRCLE}M8 5v3.2l2 1.3`,
  close: 'm3.5 3.5 9 9M12.5 3.5l-9 9',
  done: `${CIRCLE}M5.5 8.2l1.8 1.8 3.3-3.7`,
  down: 'M8 3v10M4 9l4 4 4-4',
  edit: 'm11 2.5 2.5 2.5-8 8-3.2.7.7-3.2z',
  expand: 'M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9',
  file: 'M3.5 1.8h5.7l3.3 3.4v9H3.5zM9 2v3.5h3.4',
  idle: CIRCLE,
  info: `${CIRCLE}M8 7.5V11M8 5.2v.1`,
  more: 'M3 7.5v1M8 7.5v1M13 7.5v1',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  plus: 'M8 3v10M3 8h10',
  pulse: 'M1.5 8.5h3l2-5.5 3 10 2-4.5h3',
  reply: 'M2.5 3h11v8h-6l-3 2.5V11h-2z',
  refresh: 'M13.3 6.5A5.5 5.5 0 1 0 13 10.3M13.5 2.8v3.8H9.7',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.4 10.4l3.1 3.1',
  settings:
    'M2 4.5h7M12 4.5h2M2 11.5h2M7 11.5h7M10.5 3a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M5.5 10a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3',
  shield: 'M8 1.8 13.3 3.7v4c0 3.2-2.1 5.4-5.3 6.5-3.2-1.1-5.3-3.3-5.3-6.5v-4zM8 5.2v3M8 10.5v.1',
  spinner: 'M8 2a6 6 0 1 1-6 6',
  stop: 'M4 4h8v8H4z',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  up: 'M8 13V3M4 7l4-4 4 4',
  user: 'M8 2.5a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4M2.8 13.7c.6-2.4 2.6-3.5 5.2-3.5s4.6 1.1 5.2 3.5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" />
      <path d="M12.6 3.5l5.9 10.4-7.8-1.4zM10.9 5.6l-1.3 6.7-4.1-.7zM4.3 13.2l15.2 2.7-3.4 3.4-10-1.8z" />
    </svg>
  );
}
