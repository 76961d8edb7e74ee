import type { Task } from '@schema';

import { call } from '../api/client';
import { byId, useCatalog } from '../state/catalog';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { Menu } from '../ui/Menu';
import { StepDot } from '../ui/StepDot';
import { useCanAdvance, useTask } from './feed';

/** Not a <select>, whose arrow keys would move the task, and so start agents, at every press. */
export function StepMenu({ onChange }: { onChange: (work: () => Promise<Task>) => void }) {
  const { task } = useTask();
  const { workflows } = useCatalog();
  const movable = useCanAdvance('move_task');
  const steps = byId(workflows, task.workflow_id)?.steps ?? [];
  const current = byId(steps, task.workflow_step_id);
  if (!current || !movable) {
    return <span class="pill clip">{task.workflow_step_name}</span>;
  }
  const face = (
    <>
      <StepDot step={current} />
      <span class="clip">{current.name}</span>
      <Icon name="chevron" />
    </>
  );
  return (
    <Menu label={`Move from ${current.name}`} face={face}>
      {steps
        .filter((step) => step !== current)
        .map((step) => (
          <Button
            key={step.id}
            look="quiet"
            onClick={() =>
              onChange(() => call('move_task', { task_id: task.id, workflow_step_id: step.id }))
            }
          >
            <StepDot step={step} />
            <span class="clip">Move to {step.name}</span>
          </Button>
        ))}
    </Menu>
  );
}
