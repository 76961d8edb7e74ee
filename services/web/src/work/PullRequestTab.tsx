import type { PullRequest } from '@schema';

import { call } from '../api/client';
import { byId, useCatalog } from '../state/catalog';
import { useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { Loading, ProblemNote } from '../ui/Note';
import { useLoad } from '../ui/hooks';
import { inWords, isWebAddress } from '../ui/wording';
import { Shipping } from './Shipping';
import { NoCheckout, useChanges } from './changes';

const TONES = { open: 'done', merged: 'working', closed: 'failed' };

function PullRequestRow({ pull }: { pull: PullRequest }) {
  const title = `#${pull.pr_number} ${pull.title ?? ''}`;
  const draft = pull.draft && pull.state === 'open';
  return (
    <li class="row">
      <div class="grow">
        <strong>{title}</strong>
        <p class="muted">
          <code>{pull.head_branch}</code> into <code>{pull.base_branch}</code>
        </p>
      </div>
      <span class={`pill tone-${pull.state && !draft ? TONES[pull.state] : 'idle'}`}>
        {draft ? 'Draft' : inWords(pull.state ?? 'unknown')}
      </span>
      {isWebAddress(pull.url) && (
        <a
          class="button"
          href={pull.url}
          target="_blank"
          rel="noopener noreferrer"
          aria-label={`View ${title}`}
        >
          View
        </a>
      )}
    </li>
  );
}

export function PullRequestTab() {
  const { task } = useTask();
  const { repositories } = useCatalog();
  const rows = task.repositories.map((row) => ({
    ...row,
    repository: byId(repositories, row.repository_id),
  }));
  const onGitHub = rows.some((row) => row.repository?.github);
  const changes = useChanges();
  const pulls = useLoad(
    async (signal) =>
      onGitHub
        ? (await call('list_pull_requests', { task_id: task.id }, signal)).pull_requests
        : [],
    [JSON.stringify(task.repositories)],
  );
  const refresh = () => [changes, pulls].forEach(({ reload }) => reload());

  if (rows.length === 0) {
    return <NoCheckout />;
  }
  return (
    <div class="page" tabIndex={0}>
      <ProblemNote problem={changes.problem} onRetry={changes.reload} />
      <ProblemNote problem={pulls.problem} onRetry={pulls.reload} />
      {rows.map(({ id, repository, branch }) => {
        const checkout = changes.data?.checkouts.find((one) => one.task_repository_id === id);
        const relevant = pulls.data?.filter((pull) => pull.task_repository_id === id) ?? [];
        return (
          <section key={id} class="stack" aria-label={repository?.name}>
            <div class="section-head">
              <div class="grow">
                <h2>{repository?.name}</h2>
                {branch && (
                  <p class="muted">
                    On <code>{branch}</code>
                  </p>
                )}
              </div>
              <Button look="quiet" icon="refresh" label="Refresh" onClick={refresh} />
            </div>
            {relevant.length > 0 && (
              <ul class="rows" aria-label="Pull requests">
                {relevant.map((pull) => (
                  <PullRequestRow key={pull.pr_number} pull={pull} />
                ))}
              </ul>
            )}
            {checkout && (
              <Shipping
                checkout={checkout}
                github={repository?.github}
                pulls={relevant}
                onChanged={refresh}
              />
            )}
            {changes.data && !checkout && (
              <p class="muted">There is nothing to push until an agent has started.</p>
            )}
          </section>
        );
      })}
      {!changes.data && !changes.problem && <Loading />}
    </div>
  );
}
