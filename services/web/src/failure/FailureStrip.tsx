import type { Failure } from '@schema';
import { useState } from 'preact/hooks';

import { useCanAdvance } from '../task/feed';
import { Dialog } from '../ui/Dialog';
import { Icon } from '../ui/Icon';
import { capitalise } from '../ui/wording';
import { FailureAdvice, useAdviceHasOutput } from './FailureAdvice';
import { FailureFacts } from './FailureFacts';
import { RecoveryControls } from './RecoveryControls';

const TITLES: Partial<Record<string, string>> = {
  base_branch_missing: 'The base branch is missing',
  default_branch_unresolved: 'The default branch is unknown',
  workspace_checkout_failed: 'The checkout failed',
  pr_already_closed: 'The pull request is already closed',
};

/** The failure that the whole task shares. It stays until it is resolved. */
export function FailureStrip({ failure }: { failure: Failure }) {
  const [open, setOpen] = useState(false);
  const fixable = useCanAdvance('recover_task') && failure.recovery_actions.length > 0;
  const adviceHasOutput = useAdviceHasOutput(failure);
  const close = () => setOpen(false);
  return (
    <section class="strip" aria-label="Task failure">
      <div role="alert">
        <button aria-haspopup="dialog" onClick={() => setOpen(true)}>
          <Icon name={failure.recovering ? 'spinner' : 'alert'} />
          <span class="strip-message">{capitalise(failure.message)}</span>
          <span class="strip-cue">
            {failure.recovering ? 'Recovering' : fixable ? 'Resolve' : 'Details'}
            <Icon name="chevron" />
          </span>
        </button>
      </div>
      {open && (
        <Dialog label={TITLES[failure.category ?? ''] ?? 'The launch failed'} onClose={close}>
          <strong>{capitalise(failure.message)}</strong>
          <FailureAdvice failure={failure} />
          <FailureFacts failure={failure} omitOutput={adviceHasOutput} />
          <RecoveryControls key={failure.stamp} failure={failure} onAnswered={close} />
        </Dialog>
      )}
    </section>
  );
}
