import type { Failure } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { Age } from '../ui/Age';
import { Disclosure } from '../ui/Disclosure';
import { Loading } from '../ui/Note';
import { useLoad } from '../ui/hooks';
import { capitalise } from '../ui/wording';

function Output({ stamp }: { stamp: string }) {
  const { data, problem } = useLoad(
    (signal) => call('get_failure_output', { stamp }, signal),
    [stamp],
  );
  if (problem) {
    return <p class="muted">{capitalise(problem.detail)}.</p>;
  }
  return data ? <pre tabIndex={0}>{data.text ?? 'Nothing was printed.'}</pre> : <Loading />;
}

export function FailureFacts({ failure }: { failure: Failure }) {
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
      {useCatalog().can('get_failure_output') && (
        <Disclosure summary="What it printed">{() => <Output stamp={failure.stamp} />}</Disclosure>
      )}
    </>
  );
}
