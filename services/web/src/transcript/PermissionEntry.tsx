import type { Message, Session } from '@schema';

import { call } from '../api/client';
import { useCanAdvance, useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { ToolText } from './ToolText';

export function PermissionEntry({ message, session }: { message: Message; session?: Session }) {
  const { task, feed } = useTask();
  const answerable = useCanAdvance('answer_permission');
  const action = useAction();
  const title = message.tool_call?.title ?? message.text;
  const pending = message.status === 'pending' || session?.pending_permissions.includes(message.id);

  if (!pending) {
    const chosen = message.options.find((option) => option.option_id === message.answer);
    const outcome = chosen
      ? `${chosen.name}${message.author ? `, by ${message.author}` : ''}`
      : 'Not answered';
    return (
      <p class="aside">
        <Icon name="shield" />
        <span>
          <span class="mono">{title}</span> · {outcome}
        </span>
      </p>
    );
  }
  const answer = async (option_id: string) =>
    feed.take(
      await call('answer_permission', { task_id: task.id, message_id: message.id, option_id }),
    );
  return (
    <article class="callout tone-attention" aria-label="Permission request">
      <div class="callout-head">
        <Icon name="shield" />
        <strong>The agent asks for permission</strong>
      </div>
      <p class="plain">{title}</p>
      <ToolText text={message.tool_call?.input} />
      <ProblemNote problem={action.problem} />
      {answerable && (
        <div class="actions answers">
          {message.options.map((option) => (
            <Button
              key={option.option_id}
              look={option.kind === 'allow_once' ? 'primary' : undefined}
              aria-busy={action.busy}
              onClick={() => action.run(() => answer(option.option_id))}
            >
              {option.name}
            </Button>
          ))}
        </div>
      )}
    </article>
  );
}
