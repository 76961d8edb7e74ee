import type { ReplicaStatus } from '@schema';

import { call } from '../api/client';
import { Status } from '../task/Status';
import { Disclosure } from '../ui/Disclosure';
import { Icon } from '../ui/Icon';
import { Loading, ProblemNote } from '../ui/Note';
import { usePoll } from '../ui/polling';
import { capitalise, count } from '../ui/wording';
import { Pause } from './Pauses';
import { QueueRow } from './QueueRow';
import { type Concern, concernsOf, outageOf } from './findings';
import { Figures, LIST_REST_MS, PAGE_SIZE, Section } from './parts';
import { type QueueGroup, isQuiet, useQueues } from './queues';

const MOST_OF_A_KIND = 3;
const SERVICES = ['gateway', 'workflow-engine', 'launcher', 'error-projector'];

function Findings({ concern: { tone, findings } }: { concern: Concern }) {
  const shown = findings.slice(0, MOST_OF_A_KIND);
  const moreCount = findings.length - shown.length;
  return (
    <>
      {shown.map(({ key, title, about, action }) => (
        <li key={key} class={`row finding tone-${tone}`}>
          <span class="dot" />
          <div class="grow">
            <strong>{title}</strong>
            <p class="muted">{about}</p>
          </div>
          {action}
        </li>
      ))}
      {moreCount > 0 && <li class="row muted">And {moreCount} more of that kind.</li>}
    </>
  );
}

async function readAffairs(signal: AbortSignal) {
  const [incidents, controls] = await Promise.all([
    call('list_incidents', { limit: PAGE_SIZE, workspace_id: undefined }, signal),
    call('list_controls', { limit: 1 }, signal),
  ]);
  return { incidents, controls: controls.in_force };
}

function Headline() {
  const feed = useQueues();
  const { data, problem } = usePoll(readAffairs, [], LIST_REST_MS);
  const outage = outageOf(feed);
  const concerns = concernsOf(feed, data?.incidents, data?.controls);
  if (!data && !problem && !outage && concerns.length === 0) {
    return <Loading />;
  }
  const phrases = new Intl.ListFormat('en-GB').format(concerns.map(({ phrase }) => phrase));
  const isGrave = outage ?? concerns.some(({ tone }) => tone === 'failed');
  const mildTone = phrases ? 'attention' : 'done';
  return (
    <>
      <div class={`headline tone-${isGrave ? 'failed' : mildTone}`}>
        <Icon name={outage || phrases ? 'alert' : 'done'} />
        <div class="grow" role="status">
          <h1>{outage?.title ?? capitalise(phrases || 'nothing is backed up')}</h1>
          {outage && <p>{outage.about}</p>}
          {!outage && !phrases && !problem && (
            <p>Every replica reports, no incident is open and nothing is paused.</p>
          )}
        </div>
        {!outage && <Pause />}
      </div>
      {!outage && <ProblemNote problem={problem} />}
      <ul class="rows" aria-label="Findings">
        {concerns.map((concern) => (
          <Findings key={concern.findings[0]?.key} concern={concern} />
        ))}
      </ul>
    </>
  );
}

function QueueRows({ groups }: { groups: QueueGroup[] }) {
  return (
    <ul class="rows">
      {groups.map((group) => (
        <QueueRow key={group.key} group={group} />
      ))}
    </ul>
  );
}

function ReplicaCount({ replicas }: { replicas: ReplicaStatus[] }) {
  const staleCount = replicas.filter(({ stale }) => stale).length;
  return (
    <span class="row-title">
      {replicas.length - staleCount} reporting
      {staleCount > 0 && <Status tone="failed" icon="alert" words={`${staleCount} stale`} />}
    </span>
  );
}

export function Overview() {
  const { list, problem, groups } = useQueues();
  const quiet = groups.filter(isQuiet);
  const busy = groups.filter((group) => !quiet.includes(group));
  const replicas = (list?.replicas ?? []).map((one) => (problem ? { ...one, stale: true } : one));
  const counts = SERVICES.map(
    (service) =>
      [
        `${capitalise(service).replace('-', ' ')}s`,
        <ReplicaCount replicas={replicas.filter((one) => one.service === service)} />,
      ] as const,
  );
  return (
    <>
      <Headline />
      <Section title="Queues">
        {busy.length === 0 && <p class="muted">Nothing has lingered in any queue lately.</p>}
        <QueueRows groups={busy} />
        {quiet.length > 0 && (
          <Disclosure summary={count(quiet.length, 'quiet queue')}>
            {() => <QueueRows groups={quiet} />}
          </Disclosure>
        )}
      </Section>
      <Section title="Replicas">
        <div class="rows replicas">
          <Figures values={Object.fromEntries(counts)} />
        </div>
      </Section>
    </>
  );
}
