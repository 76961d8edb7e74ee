import type { Message, Session, ToolCall } from '@schema';
import { useMemo } from 'preact/hooks';

import { FailureEntry } from '../failure/FailureEntry';
import { StatusIcon, type StatusProps } from '../task/Status';
import { Disclosure } from '../ui/Disclosure';
import { Icon } from '../ui/Icon';
import { Markdown } from '../ui/Markdown';
import { capitalise } from '../ui/wording';
import { PermissionEntry } from './PermissionEntry';
import { ToolText } from './ToolText';
import { UserEntry } from './UserEntry';
import { describeUsage } from './usage';

const PENDING: StatusProps = { tone: 'idle', icon: 'clock', words: 'Not finished' };
const TOOL_STATUSES: Partial<Record<string, StatusProps>> = {
  completed: { tone: 'done', icon: 'check', words: 'Completed' },
  failed: { tone: 'failed', icon: 'close', words: 'Failed' },
};

function ToolEntry({ call }: { call: ToolCall }) {
  const summary = (
    <>
      <span class="clip mono">{call.title ?? 'Tool call'}</span>
      <StatusIcon {...(TOOL_STATUSES[call.status ?? ''] ?? PENDING)} />
    </>
  );
  return (
    <Disclosure summary={summary}>
      {() => (
        <div class="detail stack">
          <ToolText text={call.input ?? call.title} />
          <ToolText text={call.output} />
        </div>
      )}
    </Disclosure>
  );
}

function ThoughtEntry({ text }: { text: string }) {
  return (
    <Disclosure summary={<em class="clip">{text.slice(0, 200).replaceAll('*', '')}</em>}>
      {() => (
        <div class="detail muted">
          <Markdown text={text} />
        </div>
      )}
    </Disclosure>
  );
}

interface Props {
  message: Message;
  session?: Session;
}

function content({ message, session }: Props) {
  const text = message.text ?? '';
  if (message.error) {
    return <FailureEntry failure={message.error} active={session?.error} />;
  }
  switch (message.kind) {
    case 'user':
      return <UserEntry message={message} session={session} />;
    case 'agent':
      return <Markdown text={text} />;
    case 'thought':
      return <ThoughtEntry text={text} />;
    case 'tool_call':
      return <ToolEntry call={message.tool_call ?? {}} />;
    case 'permission':
      return <PermissionEntry message={message} session={session} />;
    case 'plan':
      return (
        <div class="callout">
          <Markdown text={text} />
        </div>
      );
    case 'usage':
      return <p class="aside">{message.usage && describeUsage(message.usage)}</p>;
    default:
      return (
        <p class="aside">
          <Icon name="info" />
          {capitalise(text)}
        </p>
      );
  }
}

/** Most entries never change, and are rendered once. */
export function Entry({ message, session }: Props) {
  const followsSession =
    message.error ?? (message.kind === 'permission' || message.status === 'queued');
  return useMemo(
    () => <div class={`entry entry-${message.kind}`}>{content({ message, session })}</div>,
    [message, followsSession && session],
  );
}
