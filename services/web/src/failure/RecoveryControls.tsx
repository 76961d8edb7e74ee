import type { Failure } from '@schema';
import { useState } from 'preact/hooks';

import { call, problemOf } from '../api/client';
import { byId } from '../state/catalog';
import { Status } from '../task/Status';
import { useCanAdvance, useTask } from '../task/feed';
import { BranchField } from '../ui/BranchField';
import { Button } from '../ui/Button';
import { Form } from '../ui/Form';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { inWords } from '../ui/wording';

const LABELS: Partial<Record<string, string>> = {
  retry_default: 'Use the default branch',
  pick_base_branch: 'Pick a base branch',
  retry_launch: 'Retry',
};

/** Refusals that mean that the view was behind. */
const OUTDATED: Partial<Record<string, string>> = {
  stale_error_stamp: 'That failure had already changed or been resolved, so nothing was retried.',
  recovery_in_progress: 'A recovery was already under way, so no second one was started.',
  action_not_available: 'That action is no longer on offer, so nothing was changed.',
};

interface Props {
  failure: Failure;
  /** Slipway accepted the request, or found it out of date. */
  onAnswered?: () => void;
}

export function RecoveryControls({ failure, onAnswered }: Props) {
  const { task, feed } = useTask();
  const allowed = useCanAdvance('recover_task');
  const request = useAction();
  const [picking, setPicking] = useState(false);

  async function recover(action: string, baseBranch?: string) {
    const { stamp: error_stamp, session_id, task_repository_id } = failure;
    const target = { task_id: task.id, error_stamp, session_id, task_repository_id };
    feed.tell();
    try {
      feed.take(await call('recover_task', { ...target, action, base_branch: baseBranch }));
    } catch (error) {
      const reason = OUTDATED[problemOf(error).code ?? ''];
      if (!reason) {
        throw error;
      }
      const view = (await feed.refresh())
        ? 'This is the task as it is now.'
        : 'The task could not be read again, so this view may be behind.';
      feed.tell(`${reason} ${view}`);
    }
    onAnswered?.();
  }

  function choose(action: string) {
    if (action === 'pick_base_branch') {
      setPicking(true);
    } else {
      request.run(() => recover(action));
    }
  }

  if (failure.recovering) {
    return <Status tone="working" icon="spinner" words="Recovering" />;
  }
  if (!allowed || failure.recovery_actions.length === 0) {
    return null;
  }
  if (picking) {
    const repositoryId = byId(task.repositories, failure.task_repository_id)?.repository_id ?? '';
    return (
      <Form
        onSubmit={(values) => request.run(() => recover('pick_base_branch', values.text('base')))}
      >
        <BranchField
          label="Base branch"
          name="base"
          repositoryId={repositoryId}
          placeholder="Search branches"
          required
          alwaysOpen
        />
        <ProblemNote problem={request.problem} />
        <div class="actions">
          <Button type="submit" look="primary" aria-busy={request.busy}>
            Launch from this branch
          </Button>
          <Button onClick={() => setPicking(false)}>Back</Button>
        </div>
      </Form>
    );
  }
  return (
    <>
      <ProblemNote problem={request.problem} />
      <div class="actions">
        {failure.recovery_actions.map((action, index) => (
          <Button
            key={action}
            look={index === 0 ? 'primary' : undefined}
            aria-busy={request.busy}
            onClick={() => choose(action)}
          >
            {LABELS[action] ?? inWords(action)}
          </Button>
        ))}
      </div>
    </>
  );
}
