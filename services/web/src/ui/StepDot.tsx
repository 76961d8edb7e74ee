import type { Step } from '@schema';

/** Workflow files name colours as classes such as `bg-blue-500`. */
export const STEP_COLORS: Partial<Record<string, string>> = {
  neutral: '#8d96a5',
  red: '#e5534b',
  rose: '#ec5577',
  orange: '#ee8133',
  amber: '#e5a117',
  yellow: '#dcb013',
  lime: '#84b829',
  green: '#33a862',
  emerald: '#1fa97c',
  teal: '#1ba79b',
  cyan: '#1ba8c9',
  sky: '#2a9fe0',
  blue: '#4285f0',
  indigo: '#6870ee',
  violet: '#8a68ee',
  purple: '#a561e8',
  fuchsia: '#cc54dd',
  pink: '#e659a2',
};

export function StepDot({ step }: { step: Step }) {
  return <span class="dot" style={{ color: STEP_COLORS[step.color?.split('-')[1] ?? ''] }} />;
}
