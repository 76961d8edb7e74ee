import type { Message, Session } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { inWords } from '../ui/wording';

/** After a cancel or a failure, a queued message is not on its way until a person acts. */
function standingOf(message: Message, session?: Session): string {
  const allAreHeld = session && session.held_messages > 0 && session.queued_messages === 0;
  return message.status === 'queued' && allAreHeld ? 'Held' : inWords(message.status);
}

export function UserEntry({ message, session }: { message: Message; session?: Session }) {
  const action = useAction();
  const withdrawable = useCatalog().can('withdraw_message') && message.status === 'queued';
  const unsent = message.status === 'queued' || message.status === 'withdrawn';
  const withdraw = () =>
    call('withdraw_message', { task_id: message.task_id ?? '', message_id: message.id });
  return (
    <div class={unsent ? 'bubble unsent' : 'bubble'}>
      <div class="byline">
        <strong class="clip">{message.author ?? 'Workflow'}</strong>
        <Age of={message.created_at} />
        <span class="grow" />
        {unsent && <span class="pill">{standingOf(message, session)}</span>}
        {withdrawable && (
          <Button look="quiet" aria-busy={action.busy} onClick={() => action.run(withdraw)}>
            Withdraw
          </Button>
        )}
      </div>
      <div class="plain">{message.text}</div>
      <ProblemNote problem={action.problem} />
    </div>
  );
}
