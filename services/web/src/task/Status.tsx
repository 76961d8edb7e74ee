import type { Session, Task } from '@schema';

import { Icon, type IconName } from '../ui/Icon';
import { inWords } from '../ui/wording';

/** Colour is never the only sign of a state: each has its words and its icon. */
export interface StatusProps {
  tone: 'idle' | 'working' | 'attention' | 'failed' | 'done';
  icon: IconName;
  words: string;
}

const RECOVERING: StatusProps = { tone: 'working', icon: 'spinner', words: 'Recovering' };

const STATES: Partial<Record<string, StatusProps>> = {
  created: { tone: 'idle', icon: 'idle', words: 'Not started' },
  queued: { tone: 'idle', icon: 'clock', words: 'Queued' },
  starting: { tone: 'working', icon: 'spinner', words: 'Starting' },
  running: { tone: 'working', icon: 'spinner', words: 'Running' },
  waiting: { tone: 'idle', icon: 'reply', words: 'Waiting for a person' },
  failed: { tone: 'failed', icon: 'alert', words: 'Failed' },
  completed: { tone: 'done', icon: 'done', words: 'Completed' },
};

const WAITS: Record<NonNullable<Task['waiting_for']>, StatusProps> = {
  wip_slot: { tone: 'idle', icon: 'clock', words: 'Step is full' },
  launcher_slot: { tone: 'idle', icon: 'clock', words: 'Waiting for a launcher' },
  launcher_labels: { tone: 'attention', icon: 'clock', words: 'No launcher has its labels' },
  workspace_limit: { tone: 'idle', icon: 'clock', words: 'Workspace is at its limit' },
  paused: { tone: 'idle', icon: 'pause', words: 'Launches are paused' },
  permission: { tone: 'attention', icon: 'shield', words: 'Needs permission' },
  input: { tone: 'idle', icon: 'reply', words: 'Your turn' },
  pull_request_check: { tone: 'idle', icon: 'clock', words: 'Checking pull requests' },
};

export function statusOfState(state = ''): StatusProps {
  return STATES[state] ?? { tone: 'idle', icon: 'idle', words: inWords(state) };
}

export function statusOfTask(task: Task): StatusProps {
  if (task.archived_at) {
    return { tone: 'idle', icon: 'archive', words: 'Archived' };
  }
  if (task.queue_position) {
    return { ...WAITS.wip_slot, words: `Step is full · #${task.queue_position} in line` };
  }
  if (task.missing_labels.length > 0) {
    const words = `Needs a launcher with ${task.missing_labels.join(', ')}`;
    return { ...WAITS.launcher_labels, words };
  }
  const waiting = task.waiting_for && WAITS[task.waiting_for];
  if (!waiting && task.status_summary?.active_error?.recovering) {
    return RECOVERING;
  }
  return waiting ?? statusOfState(task.state);
}

export function statusOfSession(session: Session): StatusProps {
  if (session.pending_permissions.length > 0) {
    return WAITS.permission;
  }
  return session.state === 'waiting' ? WAITS.input : statusOfState(session.state);
}

export function Status({ tone, icon, words }: StatusProps) {
  return (
    <span class={`status tone-${tone}`}>
      <Icon name={icon} />
      <span class="clip">{words}</span>
    </span>
  );
}

export function StatusIcon({ tone, icon, words }: StatusProps) {
  return (
    <span class={`status tone-${tone}`} role="img" aria-label={words} title={words}>
      <Icon name={icon} />
    </span>
  );
}
