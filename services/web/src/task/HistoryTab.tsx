import type { Event } from '@schema';
import { useState } from 'preact/hooks';

import { call } from '../api/client';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { Loading, ProblemNote } from '../ui/Note';
import { useLoad } from '../ui/hooks';
import { inWords } from '../ui/wording';
import { useTask } from './feed';

const PAGE_SIZE = 200;

const CAUSES: Partial<Record<NonNullable<Event['cause']>, string>> = {
  on_turn_start: 'as a turn began',
  on_turn_complete: 'as a turn ended',
  agent_request: "at the agent's request",
  pulled: 'to fill a free slot',
  step_deleted: 'as its step was deleted',
  recovery: 'by a recovery',
  timer: 'by a timer',
};

const KINDS: Partial<Record<NonNullable<Event['kind']>, string>> = {
  checkouts_released: 'Checkouts removed from the disk, with their work kept',
  relocated: 'Freed from its launcher, to go on in new checkouts',
};

function describe({ kind, from_step_name: from, to_step_name: to, detail }: Event): string {
  if (kind === 'moved') {
    return from ? `Moved from ${from} to ${to}` : `Moved to ${to}`;
  }
  const words = (kind && KINDS[kind]) ?? inWords(kind);
  return `${words}${to ? ` in ${to}` : ''}${detail ? `: ${detail}` : ''}`;
}

export function HistoryTab() {
  const { task } = useTask();
  const [trail, setTrail] = useState<string[]>([]);
  const { data, problem, reload } = useLoad(
    (signal) =>
      call(
        'get_task_history',
        { task_id: task.id, limit: PAGE_SIZE, cursor: trail.at(-1) },
        signal,
      ),
    [task.revision, trail],
  );
  const next = data?.next_cursor;
  return (
    <div class="page" tabIndex={0}>
      <ProblemNote problem={problem} onRetry={reload} />
      {!data && !problem && <Loading />}
      <ol class="history">
        {data?.events.map((event) => (
          <li key={event.seq} class={event.kind === 'failed' ? 'tone-failed' : ''}>
            <span class="dot" />
            <span class="grow">
              {describe(event)}{' '}
              <span class="muted">
                {[event.cause && CAUSES[event.cause], event.actor && `by ${event.actor}`]
                  .filter(Boolean)
                  .join(', ')}
              </span>
            </span>
            <Age of={event.created_at} />
          </li>
        ))}
      </ol>
      <div class="actions">
        {trail.length > 0 && <Button onClick={() => setTrail(trail.slice(0, -1))}>Earlier</Button>}
        {next && <Button onClick={() => setTrail([...trail, next])}>Later</Button>}
      </div>
    </div>
  );
}
