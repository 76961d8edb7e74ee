import type { Step, Workflow } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { Button } from '../ui/Button';
import { SelectField, type Values } from '../ui/Form';
import { ProblemNote } from '../ui/Note';
import { Row } from '../ui/Rows';
import { StepDot } from '../ui/StepDot';
import { useAction } from '../ui/hooks';
import { StepFields, readStep } from './StepFields';
import { Add, Edit, Remove } from './parts';
import { describeTriggers } from './triggers';

interface Props {
  workflow: Workflow;
  onReport: (lines: string[]) => void;
}

function StepControls({ workflow, step, onReport }: Props & { step: Step }) {
  const target = { workflow_id: workflow.id, id: step.id };

  function save(values: Values) {
    const { agent_profile = null, session_target = null, ...fields } = readStep(values, step);
    return call('update_step', { ...target, ...fields, agent_profile, session_target });
  }

  async function remove(values: Values) {
    onReport(
      (await call('delete_step', { ...target, move_to_step_id: values.text('heir') })).warnings,
    );
  }

  return (
    <>
      <Edit name={step.name} onSubmit={save}>
        <StepFields workflow={workflow} step={step} />
      </Edit>
      <Remove name={step.name} onSubmit={remove}>
        <SelectField
          label="Move its tasks to"
          name="heir"
          choices={workflow.steps.filter((other) => other !== step)}
        />
      </Remove>
    </>
  );
}

export function Steps({ workflow, onReport }: Props) {
  const { can, reload } = useCatalog();
  const moving = useAction();
  const editable = can('update_step');
  const add = (values: Values) =>
    call('create_step', { workflow_id: workflow.id, allow_manual_move: true, ...readStep(values) });
  const moveTo = ({ id }: Step, { position }: Step) =>
    moving.run(() => call('update_step', { workflow_id: workflow.id, id, position }).then(reload));
  return (
    <>
      <ol class="rows">
        {workflow.steps.map((step, index) => {
          const earlier = workflow.steps[index - 1];
          return (
            <Row
              key={step.id}
              name={
                <>
                  <StepDot step={step} /> {step.name}
                </>
              }
              about={describeTriggers(workflow, step)}
              tags={[
                step.is_start_step && 'start',
                step.wip_limit > 0 && `limit ${step.wip_limit}`,
                step.agent_profile?.agent_name,
                step.complete_task_on_enter && 'completes the task',
              ]}
            >
              {editable && earlier && (
                <Button
                  look="quiet"
                  icon="up"
                  label={`Move ${step.name} up`}
                  onClick={() => moveTo(step, earlier)}
                />
              )}
              {editable && <StepControls workflow={workflow} step={step} onReport={onReport} />}
            </Row>
          );
        })}
      </ol>
      <ProblemNote problem={moving.problem} />
      {editable && (
        <div class="actions">
          <Add noun="step" onSubmit={add}>
            <StepFields workflow={workflow} />
          </Add>
        </div>
      )}
    </>
  );
}
