import type { Failure } from '@schema';

import { Disclosure } from '../ui/Disclosure';
import { Icon } from '../ui/Icon';
import { capitalise } from '../ui/wording';
import { FailureAdvice, useAdviceHasOutput } from './FailureAdvice';
import { FailureFacts } from './FailureFacts';
import { RecoveryControls } from './RecoveryControls';

interface Props {
  /** As it was recorded. */
  failure: Failure;
  /** The session's unresolved failure, if it has one. */
  active?: Failure;
}

/** A session's failure in its transcript. It stays, but only an unresolved one has controls. */
export function FailureEntry({ failure, active }: Props) {
  const current = active?.stamp === failure.stamp ? active : undefined;
  const adviceHasOutput = useAdviceHasOutput(current);
  return (
    <article
      class={current ? 'callout tone-failed' : 'callout'}
      aria-label={current ? 'Session failure' : 'Past failure'}
    >
      <div class="callout-head">
        <Icon name="alert" />
        <strong class="grow">{capitalise(failure.message)}</strong>
        {!current && <span class="pill">Past</span>}
      </div>
      {current && <FailureAdvice failure={current} />}
      <Disclosure summary="Details">
        {() => <FailureFacts failure={failure} omitOutput={adviceHasOutput} />}
      </Disclosure>
      {current && <RecoveryControls key={current.stamp} failure={current} />}
    </article>
  );
}
