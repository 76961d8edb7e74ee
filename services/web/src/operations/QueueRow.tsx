import type { Queue } from '@schema';

import { Status, type StatusProps } from '../task/Status';
import { duration } from '../ui/duration';
import { type Line, Plot } from './Plot';
import { Figures, RowLink, figure, replicaName } from './parts';
import type { QueueGroup } from './queues';

export const DEPTH: Line[] = [{ name: 'Waiting', colour: 'working', read: (one) => one.depth }];

const STATUSES: Record<NonNullable<Queue['status']>, StatusProps> = {
  ok: { tone: 'idle', icon: 'check', words: 'OK' },
  backed_up: { tone: 'attention', icon: 'clock', words: 'Backed up' },
  full: { tone: 'failed', icon: 'alert', words: 'Full' },
  stale: { tone: 'failed', icon: 'alert', words: 'Stale' },
};

export function QueueStatus({ queue }: { queue: Queue }) {
  return <Status {...STATUSES[queue.status ?? 'stale']} />;
}

export function placeOf({ sum, replicas, staleCount }: QueueGroup): string {
  if (sum.shared) {
    return 'shared by all replicas';
  }
  if (replicas.length === 1) {
    return `in ${replicaName(sum)}`;
  }
  return `in ${replicas.length} ${sum.service}s${staleCount ? `, ${staleCount} stale` : ''}`;
}

/** A stale queue may hold anything by now, so it never reads as empty or at rest. */
export function QueueFigures({ queue, allStale }: { queue: Queue; allStale: boolean }) {
  const isStale = queue.status === 'stale';
  const rate = (perSecond: number) => (allStale ? '?' : `${figure(perSecond)}/s`);
  const lastDepth = queue.depth ? `${figure(queue.depth)}?` : 'Unknown';
  const refusalRate = queue.refused_per_second ? `, ${rate(queue.refused_per_second)}` : '';
  const noAge = isStale ? '?' : '–';
  return (
    <Figures
      values={{
        Waiting: <strong>{isStale ? lastDepth : figure(queue.depth)}</strong>,
        Capacity: queue.capacity ? figure(queue.capacity) : '–',
        Oldest: queue.depth ? duration(queue.oldest_age_ms) : noAge,
        In: rate(queue.in_per_second),
        Out: rate(queue.out_per_second),
        Refused: allStale ? '?' : `${figure(queue.refused)}${refusalRate}`,
      }}
    />
  );
}

export function QueueRow({ group }: { group: QueueGroup }) {
  const { key, sum, replicas, staleCount, samples } = group;
  return (
    <li class="row queue">
      <div class="grow">
        <div class="row-title">
          <RowLink href={`/operations/queues/${key}`}>{sum.queue}</RowLink>
          <QueueStatus queue={sum} />
          {!sum.shared && <small class="muted">{placeOf(group)}</small>}
        </div>
        <small class="muted">{sum.waits_for}</small>
      </div>
      <QueueFigures queue={sum} allStale={staleCount === replicas.length} />
      <Plot label={`Depth of ${sum.queue} over time`} lines={DEPTH} samples={samples} spark />
    </li>
  );
}
