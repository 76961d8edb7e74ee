import type { CheckoutChanges, PullRequest } from '@schema';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { Note, ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { count } from '../ui/wording';
import { MergeRequest } from './MergeRequest';
import { CommitDialog, OpenDialog } from './dialogs';

interface StageProps {
  title: string;
  done: boolean;
  words: string;
  children: ComponentChildren;
}

function Stage({ title, done, words, children }: StageProps) {
  return (
    <li class="row">
      <span class={done ? 'status tone-done' : 'status tone-idle'}>
        <Icon name={done ? 'done' : 'idle'} />
      </span>
      <div class="grow">
        <strong>{title}</strong>
        <p class="muted">{words}</p>
      </div>
      {useCatalog().can('push_task') && children}
    </li>
  );
}

function describePush(checkout: CheckoutChanges, pushed: boolean): string {
  if (checkout.has_unpushed) {
    return `${count(checkout.unpushed_commits, 'commit')} to push.`;
  }
  return pushed ? 'Every commit is on the remote.' : 'There is no commit to push yet.';
}

interface Props {
  checkout: CheckoutChanges;
  github?: string;
  pulls: PullRequest[];
  onChanged: () => void;
}

/** The way from a checkout to a pull request, with the next stage's button to the fore. */
export function Shipping({ checkout, github, pulls, onChanged }: Props) {
  const target = { task_id: useTask().task.id, task_repository_id: checkout.task_repository_id };
  const [dialog, setDialog] = useState<'commit' | 'open'>();
  const [outcome, setOutcome] = useState('');
  const pushing = useAction();
  const { has_uncommitted: uncommitted, has_unpushed: unpushed } = checkout;
  const pushed = !unpushed && checkout.head_commit !== checkout.base_commit;
  const open = pulls.some((pull) => pull.state === 'open');

  function report(words: string) {
    setOutcome(words);
    onChanged();
  }

  async function push() {
    const { branch, up_to_date } = await call('push_task', target);
    report(up_to_date ? `${branch} was up to date already.` : `Pushed to ${branch}.`);
  }

  const dialogProps = { target, onDone: report, onClose: () => setDialog(undefined) };
  return (
    <>
      <ol class="rows">
        <Stage
          title="Commit"
          done={!uncommitted}
          words={uncommitted ? 'The checkout has uncommitted work.' : 'Nothing is uncommitted.'}
        >
          {uncommitted && !checkout.shelved && (
            <Button look="primary" onClick={() => setDialog('commit')}>
              Commit
            </Button>
          )}
        </Stage>
        <Stage title="Push" done={pushed} words={describePush(checkout, pushed)}>
          {unpushed && (
            <Button
              look={uncommitted ? undefined : 'primary'}
              aria-busy={pushing.busy}
              onClick={() => pushing.run(push)}
            >
              Push
            </Button>
          )}
        </Stage>
        {github && (
          <Stage
            title="Pull request"
            done={open}
            words={
              open
                ? 'Each push updates it.'
                : `Into ${checkout.base_branch} of ${github}, after a push.`
            }
          >
            {pushed && !open && (
              <Button look={uncommitted ? undefined : 'primary'} onClick={() => setDialog('open')}>
                Open pull request
              </Button>
            )}
          </Stage>
        )}
      </ol>
      {!github && (
        <p class="muted">This repository is not on GitHub, so it has no pull requests.</p>
      )}
      {pushing.problem ? (
        <ProblemNote problem={pushing.problem} />
      ) : (
        outcome && <Note>{outcome}</Note>
      )}
      {pushing.problem?.code === 'not_fast_forward' && <MergeRequest refusal={pushing.problem} />}
      {dialog === 'commit' && <CommitDialog {...dialogProps} />}
      {dialog === 'open' && <OpenDialog {...dialogProps} />}
    </>
  );
}
