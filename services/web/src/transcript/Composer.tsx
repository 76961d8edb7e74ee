import type { Session } from '@schema';

import { call } from '../api/client';
import { useRequestDraft } from '../state/drafts';
import { useTask } from '../task/feed';
import { conversationKey, isBusy } from '../task/sessions';
import { Button } from '../ui/Button';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';

/** A touch keyboard has no Shift+Enter, so there Enter makes a new line. */
const TOUCH = matchMedia('(pointer: coarse)');

function Ended({ unsent, onDiscard }: { unsent: string; onDiscard: () => void }) {
  return (
    <div class="composer">
      <p class="muted">This session has ended.{unsent && ' Your draft is here to copy.'}</p>
      {unsent && (
        <div class="composer-box">
          <textarea aria-label="Draft" rows={1} value={unsent} readOnly />
          <Button icon="trash" label="Discard the draft" onClick={onDiscard} />
        </div>
      )}
    </div>
  );
}

export function Composer({ session }: { session?: Session }) {
  const { task, feed } = useTask();
  const { text, key, setText, markSent } = useRequestDraft(conversationKey(task, session));
  const action = useAction();
  const busy = isBusy(session);
  const target = { task_id: task.id, session_id: session?.id };
  const settings = [session?.model, session?.plan_mode ? 'plan mode' : session?.mode]
    .filter(Boolean)
    .join(' · ');

  function send(event: Event) {
    event.preventDefault();
    if (text.trim()) {
      action.run(async () => {
        await call('message_task', { ...target, text, external_id: key });
        markSent();
      });
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing && !TOUCH.matches) {
      send(event);
    }
  }

  if (session?.state === 'completed') {
    return <Ended unsent={text} onDiscard={() => setText('')} />;
  }
  return (
    <form class="composer" onSubmit={send}>
      <ProblemNote problem={action.problem} />
      <div class="composer-box">
        <textarea
          aria-label="Message"
          placeholder={busy ? 'Queue a message' : 'Message the agent'}
          rows={1}
          value={text}
          readOnly={action.busy}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {(busy || session?.state === 'queued') && (
          <Button
            icon="stop"
            label="Cancel the turn"
            onClick={() => action.run(async () => feed.take(await call('stop_task', target)))}
          />
        )}
        <Button type="submit" look="primary" icon="up" label="Send" disabled={!text.trim()} />
      </div>
      {settings && <small class="muted clip wide-only">{settings}</small>}
    </form>
  );
}
