import type { Session, Task } from '@schema';

import { type Catalog, byId } from '../state/catalog';

/** The session to show first: one that waits for a permission, or else the primary one. */
export function leadingSession({ sessions }: Task): Session | undefined {
  return (
    sessions.find((session) => session.pending_permissions.length > 0) ??
    sessions.find((session) => session.primary) ??
    sessions.at(-1)
  );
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
