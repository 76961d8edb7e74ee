import type { Session, Task } from '@schema';
import { useRef } from 'preact/hooks';

import { type Catalog, byId } from '../state/catalog';
import { hasDraft } from '../state/drafts';

/** One that waits for a permission, or has the failure on the task's card, or else the primary. */
function leadingSession({ sessions, status_summary }: Task): Session | undefined {
  const failure = status_summary?.active_error;
  return (
    sessions.find((session) => session.pending_permissions.length > 0) ??
    sessions.find((session) => failure && session.error?.stamp === failure.stamp) ??
    sessions.find((session) => session.primary) ??
    sessions.at(-1)
  );
}

/** Names a session's view and its draft. The first session takes over those of the bare task. */
export function conversationKey(task: Task, session?: Session): string {
  return `conversation ${session && session.id !== task.sessions[0]?.id ? session.id : task.id}`;
}

/** The session to show when the user has chosen none. It holds still while they write to it. */
export function useLeadingSession(task: Task): Session | undefined {
  const shownId = useRef<string>();
  const shown = byId(task.sessions, shownId.current);
  const writing =
    shown && (hasDraft(conversationKey(task, shown)) || document.activeElement?.closest('.xterm'));
  const session = writing ? shown : leadingSession(task);
  shownId.current = session?.id;
  return session;
}

/** The name of its agent, with a number if the task has several sessions of that agent. */
export function sessionName(catalog: Catalog, task: Task, session: Session): string {
  const name = byId(catalog.profiles, session.agent_profile_id)?.name ?? 'Agent';
  const alike = task.sessions.filter(
    (other) => other.agent_profile_id === session.agent_profile_id,
  );
  return alike.length > 1 ? `${name} ${alike.indexOf(session) + 1}` : name;
}

export function isBusy(session?: Session): boolean {
  const working = session?.state === 'starting' || session?.state === 'running';
  return working || Boolean(session?.pending_permissions.length);
}
