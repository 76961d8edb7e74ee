import { call } from '../api/client';
import { Loading } from '../ui/Note';
import { useLoad } from '../ui/hooks';
import { capitalise } from '../ui/wording';

/** Programs print their reason last, after whatever they log as they start. */
function scrollToEnd(box: HTMLElement | null) {
  box?.scrollTo({ top: box.scrollHeight });
}

/** What git or the agent printed, which only the operator may read. */
export function FailureOutput({ stamp }: { stamp: string }) {
  const { data, problem } = useLoad(
    (signal) => call('get_failure_output', { stamp }, signal),
    [stamp],
  );
  if (problem) {
    return <p class="muted">{capitalise(problem.detail)}.</p>;
  }
  return data ? (
    <pre class="failure-output" tabIndex={0} ref={scrollToEnd}>
      {data.text ?? 'Nothing was printed.'}
    </pre>
  ) : (
    <Loading />
  );
}
