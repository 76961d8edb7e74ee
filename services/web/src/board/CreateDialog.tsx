import type { Task, Workflow } from '@schema';
import { useState } from 'preact/hooks';

import { call } from '../api/client';
import { byId, useCatalog } from '../state/catalog';
import { useRequestDraft } from '../state/drafts';
import { Button } from '../ui/Button';
import { AreaField, SelectField, TextField, type Values } from '../ui/Form';
import { FormDialog } from '../ui/FormDialog';
import { RepositoryRows, lastRepository, readRepositoryRows } from './RepositoryRows';

interface Props {
  workflow: Workflow;
  onCreated: (task: Task) => void;
  onClose: () => void;
}

export function CreateDialog({ workflow: initial, onCreated, onClose }: Props) {
  const { workflows, profiles, caller } = useCatalog();
  const [workflow, setWorkflow] = useState(initial);
  const prompt = useRequestDraft('new task');

  async function create(values: Values) {
    const task = await call('create_task', {
      description: prompt.text,
      title: values.text('title'),
      workflow_id: workflow.id,
      workflow_step_id: values.text('step'),
      agent_profile_id: values.text('profile'),
      repositories: readRepositoryRows(values),
      start_agent: !values.checked('later'),
      external_id: prompt.key,
    });
    prompt.markSent();
    lastRepository.set(task.repositories[0]?.repository_id ?? '');
    onCreated(task);
  }

  const later = (
    <Button type="submit" name="later">
      Save for later
    </Button>
  );
  return (
    <FormDialog
      label="New task"
      verb="Start agent"
      alternative={later}
      keepsDraft
      onSubmit={create}
      onClose={onClose}
    >
      <AreaField
        label="Prompt"
        value={prompt.text}
        onInput={(event) => prompt.setText(event.currentTarget.value)}
        rows={4}
        placeholder="What should the agent do?"
        required
        autofocus
      />
      <RepositoryRows />
      <TextField label="Title" name="title" placeholder="Taken from the prompt" />
      <div class="field-row">
        <SelectField
          label="Agent"
          name="profile"
          choices={profiles}
          none={profiles.length === 0 ? 'None is set up yet' : undefined}
          initial={caller.workspace?.default_agent_profile_id}
        />
        <SelectField
          label="Workflow"
          choices={workflows}
          initial={workflow.id}
          onChoose={(id) => setWorkflow(byId(workflows, id) ?? initial)}
        />
        <SelectField
          key={workflow.id}
          label="Step"
          name="step"
          choices={workflow.steps}
          none="Automatic"
        />
      </div>
    </FormDialog>
  );
}
