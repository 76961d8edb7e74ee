import { call } from '../api/client';
import { byId } from '../state/catalog';
import { Status, statusOfTask } from '../task/Status';
import { Age } from '../ui/Age';
import { Link } from '../ui/Link';
import { Empty } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { duration } from '../ui/duration';
import { type Line, Plot } from './Plot';
import { DEPTH, QueueFigures, QueueStatus, placeOf } from './QueueRow';
import { Few, RowLink, Section, replicaName, usePaged } from './parts';
import { type QueueGroup, useQueues } from './queues';
import { useWorkspaces } from './workspaces';

const PLOTS: Record<string, Line[]> = {
  Depth: DEPTH,
  'Oldest wait': [
    { name: 'Seconds', colour: 'attention', read: (one) => one.oldest_age_ms / 1000 },
  ],
  'Each second': [
    { name: 'In', colour: 'working', read: (one) => one.in_per_second },
    { name: 'Out', colour: 'done', dash: [6, 3], read: (one) => one.out_per_second },
    { name: 'Refused', colour: 'failed', dash: [2, 3], read: (one) => one.refused_per_second },
  ],
};

/** The section in which an operator can shorten each queue. */
const REMEDIES: Partial<Record<string, { section: string; words: string }>> = {
  launcher_slot: { section: 'launchers', words: "See the launchers' slots" },
  launcher_labels: { section: 'launchers', words: "See the launchers' labels" },
  paused: { section: 'controls', words: 'See the pauses' },
  workspace_limit: { section: 'controls', words: 'See the limits' },
  webhooks: { section: 'webhooks', words: 'See the deliveries' },
};

function QueueTasks({ queue }: { queue?: string }) {
  const workspaces = useWorkspaces();
  const { data, foot } = usePaged((page, signal) =>
    call('list_tasks', { ...page, queue, brief: true, workspace_id: undefined }, signal),
  );
  return (
    <Section title="Its tasks, the newest first">
      {data?.tasks.length === 0 && <p class="muted">No task is in it.</p>}
      <ul class="rows">
        {data?.tasks.map((task) => (
          <Row
            key={task.id}
            name={<RowLink href={`/tasks/${task.id}?tab=timeline`}>{task.title}</RowLink>}
            about={
              <>
                {byId(workspaces, task.workspace_id)?.name} · created <Age of={task.created_at} />
              </>
            }
          >
            <Status {...statusOfTask(task)} />
          </Row>
        ))}
      </ul>
      {foot}
    </Section>
  );
}

function Replicas({ group }: { group: QueueGroup }) {
  return (
    <Section title="In each replica">
      <Few>
        {group.replicas.map((queue) => (
          <li key={queue.instance} class="row queue">
            <div class="row-title grow">
              <strong>{replicaName(queue)}</strong>
              <QueueStatus queue={queue} />
            </div>
            <QueueFigures queue={queue} allStale={queue.status === 'stale'} />
          </li>
        ))}
      </Few>
    </Section>
  );
}

export function QueuePage({ id }: { id: string }) {
  const group = useQueues().groups.find(({ key }) => key === id);
  if (!group) {
    return <Empty icon="search" title="No replica reports such a queue" />;
  }
  const { sum, replicas, samples, staleCount } = group;
  const remedy = REMEDIES[sum.queue ?? ''];
  const patience = sum.patience_ms
    ? `It counts as backed up after ${duration(sum.patience_ms)}.`
    : '';
  return (
    <>
      <Heading title={`Queue: ${sum.queue}`} about={`${sum.waits_for} ${patience}`}>
        {remedy && (
          <Link href={`/operations/${remedy.section}`} class="button">
            {remedy.words}
          </Link>
        )}
      </Heading>
      <div class="rows">
        <div class="row queue">
          <div class="row-title grow">
            <QueueStatus queue={sum} />
            <small class="muted">{placeOf(group)}</small>
          </div>
          <QueueFigures queue={sum} allStale={staleCount === replicas.length} />
        </div>
      </div>
      <div class="plots">
        {Object.entries(PLOTS).map(([title, lines]) => (
          <figure key={title} class="rows">
            <figcaption>{title}</figcaption>
            <Plot label={`${title}, over time`} lines={lines} samples={samples} />
          </figure>
        ))}
      </div>
      {sum.has_tasks && <QueueTasks queue={sum.queue} />}
      {replicas.length > 1 && <Replicas group={group} />}
    </>
  );
}
