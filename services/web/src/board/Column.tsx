import type { Step } from '@schema';
import { useState } from 'preact/hooks';

import { Button } from '../ui/Button';
import { StepDot } from '../ui/StepDot';
import { Card, TASK_DRAG_TYPE } from './Card';
import { type ColumnPage, PAGE_SIZE } from './feed';

interface HeadingProps {
  step: Step;
  page?: ColumnPage;
  filtered: boolean;
}

export function StepHeading({ step, page, filtered }: HeadingProps) {
  const { total = 0, queued = 0, isLowerBound } = page ?? {};
  const limited = step.wip_limit > 0 && !filtered;
  const admitted = Math.max(total - queued, 0);
  return (
    <>
      <StepDot step={step} />
      <span class="clip">{step.name}</span>
      {limited ? (
        <span
          class={admitted >= step.wip_limit ? 'count full' : 'count'}
          title="Admitted tasks, of the WIP limit"
        >
          {admitted} / {step.wip_limit}
        </span>
      ) : (
        <span class="count">
          {total.toLocaleString('en')}
          {isLowerBound && '+'}
        </span>
      )}
      {limited && queued > 0 && <span class="count">+{queued.toLocaleString('en')} queued</span>}
    </>
  );
}

interface PagerProps {
  page: ColumnPage;
  onTurnPage: (trail: string[]) => void;
}

function Pager({
  page: { trail, nextCursor, total, isLowerBound, scanning },
  onTurnPage,
}: PagerProps) {
  if (scanning) {
    return <div class="pager muted">Looking through older tasks…</div>;
  }
  if (trail.length === 0 && !nextCursor) {
    return null;
  }
  return (
    <div class="pager">
      <Button
        look="quiet"
        disabled={trail.length === 0}
        onClick={() => onTurnPage(trail.slice(0, -1))}
      >
        Newer
      </Button>
      <span class="muted">
        {trail.length + 1} of {Math.max(Math.ceil(total / PAGE_SIZE), trail.length + 1)}
        {isLowerBound && '+'}
      </span>
      <Button
        look="quiet"
        disabled={!nextCursor}
        onClick={() => onTurnPage([...trail, nextCursor ?? ''])}
      >
        Older
      </Button>
    </div>
  );
}

interface Props extends HeadingProps {
  shown: boolean;
  onTurnPage: (trail: string[]) => void;
  onDrop: (taskId: string) => void;
}

export function Column({ shown, onTurnPage, onDrop, ...heading }: Props) {
  const { step, page } = heading;
  const [hovered, setHovered] = useState(false);
  return (
    <section
      class={`column ${shown ? 'shown' : ''} ${hovered ? 'drop-target' : ''}`}
      aria-label={step.name}
      onDragOver={(event) => {
        if (event.dataTransfer?.types.includes(TASK_DRAG_TYPE)) {
          event.preventDefault();
          setHovered(true);
        }
      }}
      onDragLeave={() => setHovered(false)}
      onDrop={(event) => {
        event.preventDefault();
        setHovered(false);
        onDrop(event.dataTransfer?.getData(TASK_DRAG_TYPE) ?? '');
      }}
    >
      <h2>
        <StepHeading {...heading} />
      </h2>
      <ul key={page?.trail.length} class="cards">
        {page?.tasks.map((task, index) => (
          <Card key={task.id} task={task} first={index === 0} />
        ))}
      </ul>
      {page && <Pager page={page} onTurnPage={onTurnPage} />}
    </section>
  );
}
