import type { Problem } from '@schema';
import type { ComponentChildren } from 'preact';

import { Button } from './Button';
import { Hint } from './Hint';
import { Icon, type IconName } from './Icon';
import { capitalise } from './wording';

export function Note({ children }: { children: ComponentChildren }) {
  return (
    <div class="note" role="status">
      <Icon name="info" />
      <div class="grow">{children}</div>
    </div>
  );
}

export function ProblemNote({ problem, onRetry }: { problem?: Problem; onRetry?: () => void }) {
  if (!problem) {
    return null;
  }
  return (
    <div class="note tone-failed" role="alert">
      <Icon name="alert" />
      <div class="grow">
        <strong>
          {problem.line_number ? `Line ${problem.line_number}: ` : ''}
          {capitalise(problem.detail)}.
        </strong>{' '}
        <Hint text={problem.hint} />
      </div>
      {onRetry && <Button onClick={onRetry}>Try again</Button>}
    </div>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <Icon name="spinner" />
    </div>
  );
}
