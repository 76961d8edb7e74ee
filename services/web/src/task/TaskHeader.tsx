import type { Task } from '@schema';
import type { ComponentChildren } from 'preact';

import { useCatalog } from '../state/catalog';
import { Age } from '../ui/Age';
import { Icon } from '../ui/Icon';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { shortId } from '../ui/wording';
import { Status, statusOfTask } from './Status';
import { StepMenu } from './StepMenu';
import { TaskMenu } from './TaskMenu';
import { repositoryName, useTask } from './feed';

interface Props {
  before?: ComponentChildren;
  after?: ComponentChildren;
}

export function TaskHeader({ before, after }: Props) {
  const { task, feed } = useTask();
  const catalog = useCatalog();
  const action = useAction();
  const change = (work: () => Promise<Task>) => action.run(async () => feed.take(await work()));
  return (
    <div class="task-header">
      <div class="task-title">
        {before}
        <h1 class="grow" title={task.title}>
          {task.title}
        </h1>
        {catalog.can('update_task') && <TaskMenu onChange={change} />}
        {after}
      </div>
      <div class="task-facts">
        <StepMenu onChange={change} />
        <span role="status" class="fact">
          <Status {...statusOfTask(task)} />
        </span>
        {task.repositories.map((row) => (
          <span key={row.id} class="fact wide-only" title={row.branch}>
            <Icon name="branch" />
            <span>{repositoryName(catalog, row)}</span>
            <code class="clip">{row.branch ?? row.checkout_branch ?? row.base_branch}</code>
          </span>
        ))}
        <span class="fact wide-only">
          <code>{shortId(task.id)}</code>·<span class="clip">{task.created_by}</span>·
          <Age of={task.created_at} />
        </span>
      </div>
      <ProblemNote problem={action.problem} />
    </div>
  );
}
