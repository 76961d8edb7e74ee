import type { SessionTarget, Step, Workflow } from '@schema';

import { AreaField, CheckField, SelectField, TextField, type Values } from '../ui/Form';
import { STEP_COLORS } from '../ui/StepDot';
import { capitalise } from '../ui/wording';
import { AgentFields, readAgent } from './AgentFields';
import { TRIGGERS, TriggerFields, readActions } from './triggers';

const FLAGS = [
  ['is_start_step', 'New tasks start here'],
  ['complete_task_on_enter', 'As the last step, it completes the task'],
  ['auto_advance_requires_signal', 'Move only once the agent says that the step is done'],
  ['cancel_triggers_turn_complete', 'A cancelled turn counts as ended'],
] as const;

const START_POLICIES = [
  { id: 'reuse', name: 'Reuse its session' },
  { id: 'new', name: 'Start a new one' },
];
const END_POLICIES = [
  { id: 'complete', name: 'End its session' },
  { id: 'park', name: 'Keep it for later' },
];

/** An imported step keeps its exact shade, until another colour is chosen. */
function colorChoices(current?: string) {
  return Object.keys(STEP_COLORS).map((hue) => ({
    id: current?.startsWith(`bg-${hue}-`) ? current : `bg-${hue}-500`,
    name: capitalise(hue),
  }));
}

function SessionFields({ others, step }: { others: Step[]; step?: Step }) {
  const targets = [
    { id: 'initial', name: "The task's first" },
    ...others.map(({ id, name }) => ({ id, name: `That of ${name}` })),
  ];
  const target = step?.session_target;
  return (
    <div class="field-row">
      <SelectField
        label="Session"
        name="session"
        choices={targets}
        none="The agent's"
        initial={target?.workflow_step_id ?? target?.kind}
      />
      <SelectField
        label="The new agent"
        name="start"
        choices={START_POLICIES}
        initial={step?.profile_session_start_policy}
      />
      <SelectField
        label="On leaving it"
        name="end"
        choices={END_POLICIES}
        initial={step?.profile_session_end_policy}
      />
    </div>
  );
}

export function StepFields({ workflow, step }: { workflow: Workflow; step?: Step }) {
  const others = workflow.steps.filter(({ id }) => id !== step?.id);
  return (
    <>
      <div class="field-row">
        <TextField label="Name" name="name" defaultValue={step?.name} required autofocus />
        <SelectField
          label="Colour"
          name="color"
          choices={colorChoices(step?.color)}
          initial={step?.color}
        />
      </div>
      <AreaField
        label="Prompt"
        hint="{{task_prompt}} stands for the user's text."
        name="prompt"
        defaultValue={step?.prompt}
      />
      <div class="field-row">
        <TextField
          label="WIP limit"
          name="limit"
          type="number"
          min={0}
          defaultValue={step?.wip_limit || undefined}
          placeholder="None"
        />
        <SelectField
          label="Fill free slots from"
          name="feeder"
          choices={others}
          none="Nowhere"
          initial={step?.pull_from_step_id}
        />
        <TextField
          label="Archive after (hours)"
          name="archive"
          type="number"
          min={0}
          defaultValue={step?.auto_archive_after_hours || undefined}
          placeholder="Never"
        />
      </div>
      <AgentFields choice={step?.agent_profile} none="The workflow's" />
      <SessionFields others={others} step={step} />
      {TRIGGERS.map((trigger) => (
        <TriggerFields key={trigger.field} trigger={trigger} workflow={workflow} step={step} />
      ))}
      <div>
        {FLAGS.map(([name, label]) => (
          <CheckField key={name} label={label} name={name} initial={step?.[name]} />
        ))}
      </div>
    </>
  );
}

function readSessionTarget(chosen: string): SessionTarget | undefined {
  if (chosen === 'initial') {
    return { kind: 'initial' };
  }
  return chosen ? { kind: 'step', workflow_step_id: chosen } : undefined;
}

export function readStep(values: Values, before?: Step) {
  return {
    name: values.text('name'),
    color: values.text('color'),
    prompt: values.text('prompt'),
    wip_limit: values.number('limit'),
    pull_from_step_id: values.text('feeder'),
    auto_archive_after_hours: values.number('archive'),
    agent_profile: readAgent(values, before?.agent_profile),
    session_target: readSessionTarget(values.text('session')),
    profile_session_start_policy: values.text('start') as Step['profile_session_start_policy'],
    profile_session_end_policy: values.text('end') as Step['profile_session_end_policy'],
    ...Object.fromEntries(FLAGS.map(([name]) => [name, values.checked(name)])),
    ...Object.fromEntries(TRIGGERS.map(({ field }) => [field, readActions(values, field)])),
  };
}
