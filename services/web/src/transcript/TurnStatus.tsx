import type { Session, Task } from '@schema';

import { call } from '../api/client';
import { Status, statusOfSession, statusOfTask } from '../task/Status';
import { useCanAdvance, useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { Markdown } from '../ui/Markdown';
import { Empty, ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { count } from '../ui/wording';

function StartButton({ words, start }: { words: string; start: () => Promise<Task> }) {
  const { feed } = useTask();
  const action = useAction();
  if (!useCanAdvance('start_task')) {
    return null;
  }
  return (
    <>
      <Button
        look="primary"
        aria-busy={action.busy}
        onClick={() => action.run(async () => feed.take(await start()))}
      >
        {words}
      </Button>
      <ProblemNote problem={action.problem} />
    </>
  );
}

export function NotStarted() {
  const { task } = useTask();
  if (!task.description) {
    return (
      <Empty icon="reply" title="No agent has started">
        <p>The first message starts one.</p>
      </Empty>
    );
  }
  return (
    <div class="callout">
      <span class="muted">No agent has started on this prompt yet.</span>
      <Markdown text={task.description} />
      <div class="actions">
        <StartButton words="Start agent" start={() => call('start_task', { task_id: task.id })} />
      </div>
    </div>
  );
}

/** The transcript's last line: what the agent is doing, or how to set it going again. */
export function TurnStatus({ session }: { session?: Session }) {
  const { task } = useTask();
  if (session?.state === 'starting' || session?.state === 'running') {
    return <Status {...statusOfSession(session)} />;
  }
  if (task.state === 'queued') {
    return <Status {...statusOfTask(task)} />;
  }
  if (session?.state !== 'waiting' || task.status_summary?.task_error) {
    return null;
  }
  if (session.held_messages > 0 && session.primary) {
    return (
      <div class="actions">
        <StartButton
          words={`Send ${count(session.held_messages, 'held message')}`}
          start={() => call('start_task', { task_id: task.id })}
        />
      </div>
    );
  }
  return session.interrupted ? (
    <div class="actions">
      <StartButton
        words="Continue the turn"
        start={() => call('continue_task', { task_id: task.id, session_id: session.id })}
      />
    </div>
  ) : null;
}
