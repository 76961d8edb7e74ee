import type { Message, Session, ToolCall } from '@schema';
import { useMemo } from 'preact/hooks';

import { FailureEntry } from '../failure/FailureEntry';
import { Disclosure } from '../ui/Disclosure';
import { Icon, type IconName } from '../ui/Icon';
import { Markdown } from '../ui/Markdown';
import { capitalise, inWords } from '../ui/wording';
import { PermissionEntry } from './PermissionEntry';
import { UserEntry } from './UserEntry';
import { describeUsage } from './usage';

const TOOL_LOOKS: Partial<Record<string, [tone: string, icon: IconName]>> = {
  completed: ['done', 'check'],
  failed: ['failed', 'close'],
};

function ToolEntry({ call }: { call: ToolCall }) {
  const [tone, icon] = TOOL_LOOKS[call.status ?? ''] ?? ['idle', 'clock'];
  const summary = (
    <>
      <span class="clip mono">{call.title ?? 'Tool call'}</span>
      <span class={`status tone-${tone}`} role="img" aria-label={inWords(call.status ?? 'pending')}>
        <Icon name={icon} />
      </span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      {() => (
        <div class="detail stack">
          <pre tabIndex={0}>{call.input ?? call.title}</pre>
          {call.output && <pre tabIndex={0}>{call.output}</pre>}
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
      return <UserEntry message={message} />;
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
  const followsSession = message.error ?? message.kind === 'permission';
  return useMemo(
    () => <div class={`entry entry-${message.kind}`}>{content({ message, session })}</div>,
    [message, followsSession && session],
  );
}
