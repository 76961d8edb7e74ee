import type { Failure } from '@schema';

import { useCatalog } from '../state/catalog';
import { Hint } from '../ui/Hint';
import { FailureOutput } from './FailureOutput';

/** How a hint sends its reader to the output. */
const BY_COMMAND = 'with `slipway failure-output STAMP`, as the operator';

/** Whether the advice includes the output: the hint says to read it, and this user may. */
export function useAdviceHasOutput(failure?: Failure): boolean {
  return useCatalog().can('get_failure_output') && Boolean(failure?.hint?.includes(BY_COMMAND));
}

/** A failure's hint, for a reader who may have no terminal at hand. */
export function FailureAdvice({ failure }: { failure: Failure }) {
  const hasOutput = useAdviceHasOutput(failure);
  const { hint, stamp = '' } = failure;
  if (!hint) {
    return null;
  }
  const directions = hasOutput ? 'below' : BY_COMMAND.replace('STAMP', stamp);
  return (
    <>
      <p>
        <Hint text={hint.replace(BY_COMMAND, directions)} />
      </p>
      {hasOutput && <FailureOutput key={stamp} stamp={stamp} />}
    </>
  );
}
