import type { DrainStatus, Launcher } from '@schema';
import { useState } from 'preact/hooks';

import { call } from '../api/client';
import { Status, type StatusProps, statusOfState } from '../task/Status';
import { TextField } from '../ui/Form';
import { Hint } from '../ui/Hint';
import { Empty } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { count } from '../ui/wording';
import { Act, Few, ReasonField, RowLink, Section, figure, usePaged } from './parts';

const LAUNCHERS_A_PAGE = 200;

/** Those that need a look come first. */
const STATES = {
  draining: { tone: 'attention', icon: 'down', words: 'Draining' },
  gone: { tone: 'failed', icon: 'alert', words: 'Gone' },
  live: { tone: 'done', icon: 'done', words: 'Live' },
  revoked: { tone: 'idle', icon: 'close', words: 'Revoked' },
} satisfies Record<string, StatusProps>;

function rankOf({ state = '', draining }: Launcher): number {
  return Object.keys(STATES).indexOf(draining && state === 'live' ? 'draining' : state);
}

function Drain({ id, name, draining }: Pick<Launcher, 'id' | 'name' | 'draining'>) {
  // An open form must not turn into its opposite when someone else acts first.
  const [undoes, setUndoes] = useState(draining);
  const offer = draining ? 'Undrain' : 'Drain';
  const verb = undoes ? 'Undrain' : 'Drain';
  const operation = undoes ? 'undrain_launcher' : 'drain_launcher';
  return (
    <Act
      label={`${verb} ${name}`}
      verb={verb}
      button={{
        children: offer,
        'aria-label': `${offer} ${name}`,
        onClick: () => setUndoes(draining),
      }}
      onSubmit={(values) => call(operation, { id, reason: values.text('reason') })}
    >
      <p>
        {undoes
          ? 'It takes new tasks again.'
          : 'It gets no new task, and its agents end once they are idle. Tasks that have their checkouts there still run there, so none fails.'}
      </p>
      <ReasonField />
    </Act>
  );
}

function LauncherRow({ launcher }: { launcher: Launcher }) {
  const { id, name, state, slots, used_slots: used, labels, draining } = launcher;
  return (
    <li class="row">
      <div class="row-title grow">
        <RowLink href={`/operations/launchers/${id}`}>{name}</RowLink>
        <Status {...STATES[state as keyof typeof STATES]} />
        {draining && <Status {...STATES.draining} />}
        {labels.map((label) => (
          <span class="pill">{label}</span>
        ))}
      </div>
      {state === 'live' && (
        <div class="slots">
          <small>
            {figure(used)} of {count(slots, 'slot')} in use
          </small>
          <span class="track">
            {used > 0 && (
              <span class="tone-working" style={{ width: `${(100 * used) / slots}%` }} />
            )}
          </span>
        </div>
      )}
      {state !== 'revoked' && <Drain id={id} name={name} draining={draining} />}
    </li>
  );
}

export function Launchers() {
  const [search, setSearch] = useState('');
  const { data, foot } = usePaged((page, signal) => call('list_launchers', page, signal), {
    limit: LAUNCHERS_A_PAGE,
  });
  const launchers = data?.launchers ?? [];
  const found = launchers
    .filter(({ name, labels }) =>
      [name, ...labels].some((text) => text.toLowerCase().includes(search.toLowerCase())),
    )
    .sort((a, b) => rankOf(a) - rankOf(b) || a.name.localeCompare(b.name, 'en', { numeric: true }));
  return (
    <>
      <Heading
        title="Launchers"
        about="The machines that run agents. Open one to see which tasks need its disk."
      />
      {(launchers.length > 5 || search) && (
        <TextField
          label="Find by name or label"
          type="search"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      {data && found.length === 0 && (
        <Empty icon="search" title={search ? 'No launcher matches' : 'No launcher has joined'} />
      )}
      <Few>
        {found.map((launcher) => (
          <LauncherRow key={launcher.id} launcher={launcher} />
        ))}
      </Few>
      {foot}
    </>
  );
}

function Verdict({ drain }: { drain: DrainStatus }) {
  const { disk_can_go: canGo, live_agents: agents, open_tasks: open, closed_tasks: closed } = drain;
  const atLeast = (isLowerBound: boolean) => (isLowerBound ? 'at least ' : '');
  const sentences = [
    !drain.draining && 'It is not draining, so it may get new tasks.',
    `It has ${count(agents, 'live agent')} and ${atLeast(drain.open_is_lower_bound)}${count(open, 'open task')}.`,
    drain.draining && agents === 0 && !canGo && 'The machine may restart, if it keeps its disk.',
    closed > 0 &&
      `Its disk also has ${atLeast(drain.closed_is_lower_bound)}${count(closed, 'completed or archived task')}: work that was never pushed goes with it.`,
  ];
  return (
    <div class={`callout tone-${canGo ? 'done' : 'attention'}`}>
      <strong role="status">{canGo ? 'Its disk can go' : 'Its disk is still needed'}</strong>
      <p>{sentences.filter(Boolean).join(' ')}</p>
    </div>
  );
}

export function LauncherPage({ id }: { id: string }) {
  const { data, foot } = usePaged((page, signal) => call('get_drain', { ...page, id }, signal));
  if (!data) {
    return <>{foot}</>;
  }
  return (
    <>
      <Heading
        title={`Launcher: ${data.name}`}
        about={
          data.draining ? 'It is draining, and gets no new task.' : 'Drain it before you remove it.'
        }
      >
        <Drain id={id} name={data.name} draining={data.draining} />
      </Heading>
      <Verdict drain={data} />
      {data.open_tasks > 0 && (
        <Section title="Tasks whose only checkout is here">
          <p class="muted">
            <Hint text="Complete or archive each, or move it with `slipway task relocate TASK --push`." />
          </p>
          <ul class="rows">
            {data.tasks.map((task) => (
              <Row
                key={task.id}
                name={<RowLink href={`/tasks/${task.id}`}>{task.title}</RowLink>}
                tags={[!task.has_repositories && 'private folder']}
              >
                <Status {...statusOfState(task.state)} />
              </Row>
            ))}
          </ul>
        </Section>
      )}
      {foot}
    </>
  );
}
