import type { Failure } from '@schema';

import { useCatalog } from '../state/catalog';
import { Age } from '../ui/Age';
import { Disclosure } from '../ui/Disclosure';
import { FailureOutput } from './FailureOutput';

interface Props {
  failure: Failure;
  /** It is shown elsewhere. */
  omitOutput: boolean;
}

export function FailureFacts({ failure, omitOutput }: Props) {
  const facts = Object.entries({
    Cause: failure.cause && <code>{failure.cause}</code>,
    Concerns: failure.resource,
    Details: failure.details,
    When: failure.occurred_at && <Age of={failure.occurred_at} />,
    Stamp: <code>{failure.stamp}</code>,
  });
  return (
    <>
      <dl class="facts boxed">
        {facts
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </>
          ))}
      </dl>
      {useCatalog().can('get_failure_output') && !omitOutput && (
        <Disclosure summary="What it printed">
          {() => <FailureOutput stamp={failure.stamp} />}
        </Disclosure>
      )}
    </>
  );
}
