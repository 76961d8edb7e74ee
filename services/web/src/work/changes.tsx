import type { TaskChanges } from '@schema';

import { call } from '../api/client';
import { useTask } from '../task/feed';
import { Empty } from '../ui/Note';
import { type Loaded, useLoad } from '../ui/hooks';

/** What the task's checkouts hold, read again whenever `occasion` changes, or else the task. */
export function useChanges(occasion?: string): Loaded<TaskChanges> {
  const { task } = useTask();
  const checkedOut = task.repositories.some((row) => row.branch);
  return useLoad(
    async (signal) =>
      checkedOut ? call('get_task_changes', { task_id: task.id }, signal) : { checkouts: [] },
    [occasion ?? task.revision],
  );
}

export function NoCheckout() {
  return useTask().task.repositories.length > 0 ? (
    <Empty icon="branch" title="No checkout yet">
      <p>It is made when an agent first starts.</p>
    </Empty>
  ) : (
    <Empty icon="branch" title="This task has no repository">
      <p>Its agents work in an empty folder, so there is nothing to compare or push.</p>
    </Empty>
  );
}
