import type { Message } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { inWords } from '../ui/wording';

export function UserEntry({ message }: { message: Message }) {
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
        {unsent && <span class="pill">{inWords(message.status)}</span>}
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
