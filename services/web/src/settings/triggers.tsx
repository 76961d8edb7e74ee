// A step's triggers: in words, and as an editable list of actions for each.
import type { Step, StepAction, Workflow } from '@schema';
import { useState } from 'preact/hooks';

import { byId } from '../state/catalog';
import { Button } from '../ui/Button';
import { SelectField, TextField, type Values } from '../ui/Form';
import { capitalise } from '../ui/wording';

type ActionType = NonNullable<StepAction['type']>;

const ACTIONS: Record<ActionType, string> = {
  auto_start_agent: 'start the agent',
  reset_agent_context: "reset the agent's context",
  enable_plan_mode: 'turn plan mode on',
  disable_plan_mode: 'turn plan mode off',
  set_session_mode: 'set the mode to',
  move_to_next: 'move on',
  move_to_previous: 'move back',
  move_to_step: 'move to',
};

const MOVES: ActionType[] = ['move_to_next', 'move_to_previous', 'move_to_step'];

interface Trigger {
  field: 'on_enter' | 'on_turn_start' | 'on_turn_complete' | 'on_exit';
  words: string;
  types: ActionType[];
}

export const TRIGGERS: Trigger[] = [
  {
    field: 'on_enter',
    words: 'On entry',
    types: ['auto_start_agent', 'reset_agent_context', 'enable_plan_mode', 'set_session_mode'],
  },
  { field: 'on_turn_start', words: 'When a turn starts', types: MOVES },
  { field: 'on_turn_complete', words: 'When a turn ends', types: [...MOVES, 'disable_plan_mode'] },
  { field: 'on_exit', words: 'On exit', types: ['disable_plan_mode'] },
];

export function describeTriggers(workflow: Workflow, step: Step): string {
  const describe = ({ type, mode, workflow_step_id: target }: StepAction) =>
    [type && ACTIONS[type], mode, byId(workflow.steps, target)?.name].filter(Boolean).join(' ');
  return TRIGGERS.filter(({ field }) => step[field].length > 0)
    .map(({ field, words }) => `${words}, ${step[field].map(describe).join(' and ')}.`)
    .join(' ');
}

export function readActions(values: Values, field: Trigger['field']): StepAction[] {
  return (values.data.getAll(field) as string[]).map((name) => ({
    type: values.text(`${name}-type`) as ActionType,
    workflow_step_id: values.text(`${name}-step`),
    mode: values.text(`${name}-mode`),
  }));
}

interface Props {
  trigger: Trigger;
  workflow: Workflow;
  step?: Step;
}

export function TriggerFields({ trigger: { field, words, types }, workflow, step }: Props) {
  const [actions, setActions] = useState(
    (step?.[field] ?? []).map((action, key) => ({ ...action, key })),
  );
  const choices = types.map((id) => ({ id, name: capitalise(ACTIONS[id]) }));
  const setType = (key: number, type: string) =>
    setActions(
      actions.map((one) => (one.key === key ? { ...one, type: type as ActionType } : one)),
    );
  return (
    <div class="trigger" role="group" aria-label={words}>
      <div class="section-head">
        <strong class="grow">{words}</strong>
        <Button
          look="quiet"
          icon="plus"
          onClick={() =>
            setActions([...actions, { type: types[0], key: (actions.at(-1)?.key ?? 0) + 1 }])
          }
        >
          Add an action
        </Button>
      </div>
      {actions.map(({ key, type, mode, workflow_step_id: target }) => (
        <div key={key} class="removable">
          <input type="hidden" name={field} value={`${field}-${key}`} />
          <div class="field-row grow">
            <SelectField
              label="Action"
              name={`${field}-${key}-type`}
              choices={choices}
              initial={type}
              onChoose={(id) => setType(key, id)}
            />
            {type === 'move_to_step' && (
              <SelectField
                label="Target step"
                name={`${field}-${key}-step`}
                choices={workflow.steps}
                initial={target}
              />
            )}
            {type === 'set_session_mode' && (
              <TextField
                label="Session mode"
                name={`${field}-${key}-mode`}
                defaultValue={mode}
                required
              />
            )}
          </div>
          <Button
            look="quiet"
            icon="close"
            label="Remove this action"
            onClick={() => setActions(actions.filter((one) => one.key !== key))}
          />
        </div>
      ))}
    </div>
  );
}
