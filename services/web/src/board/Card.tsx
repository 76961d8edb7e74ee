import type { Task } from '@schema';
import { useMemo } from 'preact/hooks';

import { type LiveCatalog, byId, useCatalog } from '../state/catalog';
import { setQuery } from '../state/router';
import { Status, statusOfTask } from '../task/Status';
import { Age } from '../ui/Age';
import { Icon } from '../ui/Icon';
import { Link } from '../ui/Link';
import { capitalise } from '../ui/wording';

export const TASK_DRAG_TYPE = 'application/x-slipway-task';

interface Props {
  task: Task;
  /** Tab stops at each column's first card, and the arrow keys reach the rest. */
  first: boolean;
}

function CardContent({ task, first, catalog }: Props & { catalog: LiveCatalog }) {
  const status = statusOfTask(task);
  const failure = task.status_summary?.active_error;
  const session = task.sessions.find((one) => one.primary);
  const agent = byId(catalog.profiles, session?.agent_profile_id ?? task.agent_profile_id);
  const repositories = task.repositories.map(
    (row) => byId(catalog.repositories, row.repository_id)?.name,
  );
  return (
    <Link
      href={`/tasks/${task.id}`}
      class={`card card-${status.tone}`}
      data-task={task.id}
      tabIndex={first ? 0 : -1}
      draggable={catalog.can('move_task') && !task.archived_at}
      onDragStart={(event) => event.dataTransfer?.setData(TASK_DRAG_TYPE, task.id)}
      onFollow={() => setQuery({ preview: task.id }, { replace: false })}
    >
      <span class="card-title">{task.title}</span>
      {failure && <span class="card-failure">{capitalise(failure.message)}</span>}
      {(repositories.length > 0 || agent) && (
        <span class="card-row">
          {repositories.length > 0 && <Icon name="branch" />}
          <span class="clip">
            {[...new Set(repositories), agent?.name].filter(Boolean).join(' · ')}
          </span>
        </span>
      )}
      <span class="card-row">
        <Status {...status} />
        <span class="grow" />
        <Age of={task.updated_at} />
      </span>
    </Link>
  );
}

export function Card({ task, first }: Props) {
  const catalog = useCatalog();
  return useMemo(
    () => (
      <li>
        <CardContent task={task} first={first} catalog={catalog} />
      </li>
    ),
    [
      task.revision,
      task.queue_position,
      task.waiting_for,
      task.missing_labels.join(),
      first,
      catalog,
    ],
  );
}
