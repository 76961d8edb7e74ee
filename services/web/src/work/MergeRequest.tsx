import type { Problem } from '@schema';
import { useMemo } from 'preact/hooks';

import { call, newRequestKey } from '../api/client';
import { setQuery } from '../state/router';
import { useCanAdvance, useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';

/** Hands a push that was no fast-forward to the agent, and goes to its conversation. */
export function MergeRequest({ refusal }: { refusal: Problem }) {
  const { task } = useTask();
  const action = useAction();
  const key = useMemo(newRequestKey, [refusal]);

  async function ask() {
    const text = `A push failed: ${refusal.detail}. Fetch that branch and merge it.`;
    await call('message_task', { task_id: task.id, text, external_id: key });
    setQuery({ tab: '' });
  }

  if (!useCanAdvance('message_task')) {
    return null;
  }
  return (
    <>
      <ProblemNote problem={action.problem} />
      <div class="actions">
        <Button aria-busy={action.busy} onClick={() => action.run(ask)}>
          Ask the agent to merge it
        </Button>
      </div>
    </>
  );
}
