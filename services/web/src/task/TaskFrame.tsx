import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';

import { FailureStrip } from '../failure/FailureStrip';
import { useStore } from '../state/store';
import { Button } from '../ui/Button';
import { Link } from '../ui/Link';
import { Markdown } from '../ui/Markdown';
import { Empty, Loading, Note, ProblemNote } from '../ui/Note';
import { TaskHeader } from './TaskHeader';
import { TaskContext, TaskFeed } from './feed';

interface Props {
  id: string;
  /** Controls at the start and at the end of the header. */
  before?: ComponentChildren;
  after?: ComponentChildren;
  children: ComponentChildren;
}

/** What the task view and the preview share: a live task, its header, and its one failure strip. */
export function TaskFrame({ id, before, after, children }: Props) {
  const feed = useMemo(() => new TaskFeed(id), [id]);
  const { task, problem, notice } = useStore(feed);
  const context = useMemo(() => task && { task, feed }, [task]);

  useLayoutEffect(() => {
    void feed.refresh();
    Markdown.preload();
    return () => feed.stop();
  }, [feed]);

  if (problem?.status === 404) {
    return (
      <Empty icon="search" title="There is no such task">
        <p>It may have been deleted, or belong to another workspace.</p>
        <Link href="/" class="button">
          Back to the board
        </Link>
      </Empty>
    );
  }
  if (!context) {
    return problem ? (
      <ProblemNote problem={problem} onRetry={() => void feed.refresh()} />
    ) : (
      <Loading />
    );
  }
  const failure = context.task.status_summary?.task_error;
  return (
    <TaskContext.Provider value={context}>
      <TaskHeader before={before} after={after} />
      {failure && <FailureStrip failure={failure} />}
      {notice && (
        <div class="task-notice">
          <Note>{notice}</Note>
          <Button look="quiet" icon="close" label="Dismiss" onClick={() => feed.tell()} />
        </div>
      )}
      {children}
    </TaskContext.Provider>
  );
}
