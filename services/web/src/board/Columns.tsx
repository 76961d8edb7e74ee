import type { Step, Task } from '@schema';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import { call } from '../api/client';
import { byId, useCatalog } from '../state/catalog';
import { navigate } from '../state/router';
import { StatusIcon, statusOfTask } from '../task/Status';
import { ProblemNote } from '../ui/Note';
import { useAction } from '../ui/hooks';
import { Column, StepHeading } from './Column';
import type { BoardFeed, BoardState } from './feed';
import { useShownStep } from './shownStep';

const SIDEWAYS: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };
const VERTICAL: Partial<Record<string, number>> = { ArrowUp: -1, ArrowDown: 1 };

/** Marks a step whose cards are out of sight, if one of them has failed or asks for permission. */
function Alarm({ tasks }: { tasks: Task[] }) {
  const status = tasks
    .map(statusOfTask)
    .find(({ tone }) => tone === 'failed' || tone === 'attention');
  return status ? <StatusIcon {...status} /> : null;
}

interface Props {
  feed: BoardFeed;
  pages: BoardState['pages'];
  filtered: boolean;
}

/** Every column on a desktop. A phone shows one, with a switch to the others. */
export function Columns({ feed, pages, filtered }: Props) {
  const { steps } = feed;
  const movable = useCatalog().can('move_task');
  const action = useAction();
  const [announcement, announce] = useState('');
  const root = useRef<HTMLDivElement>(null);
  const focusedId = useRef<string>();
  const tasksOf = (step?: Step) => pages[step?.id ?? '']?.tasks ?? [];
  const { shown, show } = useShownStep(steps, tasksOf);

  function focus(taskId?: string) {
    root.current?.querySelector<HTMLElement>(`[data-task="${taskId}"]`)?.focus();
  }

  // A card that changes its column is a new element, so give it the focus that it had.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) {
      focus(focusedId.current);
    }
  }, [pages]);

  function move(taskId: string, step?: Step) {
    const archived = byId(steps.flatMap(tasksOf), taskId)?.archived_at;
    if (step && movable && !archived && !byId(tasksOf(step), taskId)) {
      action.run(async () => {
        await call('move_task', { task_id: taskId, workflow_step_id: step.id });
        announce(`Moved to ${step.name}`);
        show(step);
        feed.refresh();
      });
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    const taskId = (event.target as HTMLElement).dataset.task;
    if (!taskId || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    }
    const column = steps.findIndex((step) => byId(tasksOf(step), taskId));
    const row = tasksOf(steps[column]).findIndex(({ id }) => id === taskId);
    const [sideways, vertical] = [SIDEWAYS[event.key], VERTICAL[event.key]];
    if (sideways && event.shiftKey) {
      // Every move can start an agent, so a key that is held down makes only one.
      if (!event.repeat) {
        move(taskId, steps[column + sideways]);
      }
    } else if (sideways) {
      const beyond = sideways > 0 ? steps.slice(column + 1) : steps.slice(0, column).reverse();
      const tasks = beyond.map(tasksOf).find((found) => found.length > 0);
      focus((tasks?.[row] ?? tasks?.at(-1))?.id);
    } else if (vertical) {
      focus(tasksOf(steps[column])[row + vertical]?.id);
    } else if (event.key === 'o') {
      navigate(`/tasks/${taskId}`);
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <>
      <ProblemNote problem={action.problem} />
      <div class="unseen" role="status">
        {announcement}
      </div>
      <nav class="step-switch" aria-label="Steps">
        {steps.map((step) => (
          <button key={step.id} aria-pressed={step === shown} onClick={() => show(step)}>
            <StepHeading step={step} page={pages[step.id]} filtered={filtered} />
            <Alarm tasks={tasksOf(step)} />
          </button>
        ))}
      </nav>
      <div
        class="columns"
        ref={root}
        onKeyDown={onKeyDown}
        onFocusIn={(event) => (focusedId.current = (event.target as HTMLElement).dataset.task)}
        onPointerDown={() => (focusedId.current = undefined)}
      >
        {steps.map((step) => (
          <Column
            key={step.id}
            step={step}
            page={pages[step.id]}
            filtered={filtered}
            shown={step === shown}
            onTurnPage={(trail) => feed.turnPage(step, trail)}
            onDrop={(taskId) => move(taskId, step)}
          />
        ))}
      </div>
    </>
  );
}
