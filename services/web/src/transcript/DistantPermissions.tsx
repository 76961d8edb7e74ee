import type { Message, Session } from '@schema';

import { call } from '../api/client';
import { byId } from '../state/catalog';
import { useTask } from '../task/feed';
import { ProblemNote } from '../ui/Note';
import { useLoad, useSettled } from '../ui/hooks';
import { PermissionEntry } from './PermissionEntry';

const PAGE_SIZE = 200;
/** A new request's entry reaches the window a moment after the session names it. */
const ARRIVAL_MS = 300;

interface Props {
  session: Session;
  /** The messages in the transcript's window. */
  shown: Message[];
}

/** The permission requests that wait outside the window, whose buttons must stay in reach. */
export function DistantPermissions({ session, shown }: Props) {
  const { task } = useTask();
  const ids = session.pending_permissions.filter((id) => !byId(shown, id));

  async function find(signal: AbortSignal) {
    const scope = { task_id: task.id, session_id: session.id, newest_first: true };
    const found: Message[] = [];
    let before: number | undefined;
    let more = true;
    while (more && found.length < ids.length) {
      const request = { ...scope, before, limit: PAGE_SIZE };
      const { messages, next_cursor } = await call('get_task_conversation', request, signal);
      found.push(...messages.filter(({ id }) => ids.includes(id)));
      before = messages.at(-1)?.seq;
      more = Boolean(next_cursor);
    }
    return found.reverse();
  }

  const { data, problem, reload } = useLoad(find, [useSettled(ids.join(), ARRIVAL_MS)]);
  return (
    <>
      {data
        ?.filter(({ id }) => ids.includes(id))
        .map((message) => (
          <PermissionEntry key={message.id} message={message} session={session} />
        ))}
      <ProblemNote problem={problem} onRetry={reload} />
    </>
  );
}
