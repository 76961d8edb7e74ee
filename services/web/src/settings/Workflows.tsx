import type { Workflow, WorkflowImport } from '@schema';
import { useState } from 'preact/hooks';

import { call, send } from '../api/client';
import { useCatalog } from '../state/catalog';
import { Button } from '../ui/Button';
import { AreaField, CheckField, TextField, type Values } from '../ui/Form';
import { Note, ProblemNote } from '../ui/Note';
import { Heading } from '../ui/Rows';
import { useAction } from '../ui/hooks';
import { capitalise } from '../ui/wording';
import { AgentFields, readAgent } from './AgentFields';
import { Steps } from './Steps';
import { Add, Change, Edit, Remove } from './parts';

function Fields({ workflow }: { workflow?: Workflow }) {
  return (
    <>
      <TextField label="Name" name="name" defaultValue={workflow?.name} required autofocus />
      <TextField label="Description" name="description" defaultValue={workflow?.description} />
      <AreaField
        label="Prompt"
        hint="Goes before the prompt of each step."
        name="prompt"
        defaultValue={workflow?.prompt}
      />
      <AgentFields choice={workflow?.agent_profile} none="The task's" />
    </>
  );
}

function read(values: Values, before?: Workflow) {
  return {
    name: values.text('name'),
    description: values.text('description'),
    prompt: values.text('prompt'),
    agent_profile: readAgent(values, before?.agent_profile),
  };
}

function create(values: Values) {
  const steps = values.lines('steps').map((name) => ({ name, allow_manual_move: true }));
  return call('create_workflow', { ...read(values), steps });
}

async function download(workflow: Workflow) {
  const file = await (await send('export_workflow', { id: workflow.id })).blob();
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: `${workflow.name}.yml` }).click();
  URL.revokeObjectURL(href);
}

function describeImport({ warnings, created, replaced, skipped }: WorkflowImport): string[] {
  return [
    ...created.map((name) => `Created ${name}`),
    ...replaced.map((name) => `Replaced ${name}`),
    ...skipped.map((name) => `Skipped ${name}, which exists`),
    ...warnings,
  ];
}

function WorkflowSection({
  workflow,
  onReport,
}: {
  workflow: Workflow;
  onReport: (lines: string[]) => void;
}) {
  const { can, caller } = useCatalog();
  const exporting = useAction();
  const { id, name } = workflow;
  const isDefault = id === caller.workspace?.default_workflow_id;

  async function save(values: Values) {
    const fields = read(values, workflow);
    await call('update_workflow', { id, ...fields, agent_profile: fields.agent_profile ?? null });
    if (values.checked('default')) {
      await call('update_workspace', { id: workflow.workspace_id ?? '', default_workflow_id: id });
    }
  }

  return (
    <section class="stack workflow" aria-label={name}>
      <div class="section-head wraps">
        <div class="grow">
          <div class="row-title">
            <h2>{name}</h2>
            {isDefault && <span class="pill">default</span>}
          </div>
          <p class="muted">{workflow.description}</p>
        </div>
        <div class="row-controls">
          <Button look="quiet" onClick={() => exporting.run(() => download(workflow))}>
            Export
          </Button>
          {can('update_workflow') && (
            <>
              <Edit name={name} onSubmit={save}>
                <Fields workflow={workflow} />
                {!isDefault && can('update_workspace') && (
                  <CheckField label="Make it the default workflow" name="default" />
                )}
              </Edit>
              <Remove name={name} onSubmit={() => call('delete_workflow', { id })}>
                <p>
                  Its steps and their prompts go with it. A workflow that has tasks cannot be
                  deleted.
                </p>
              </Remove>
            </>
          )}
        </div>
      </div>
      <ProblemNote problem={exporting.problem} />
      <Steps workflow={workflow} onReport={onReport} />
    </section>
  );
}

export function Workflows() {
  const { workflows, can } = useCatalog();
  const [report, setReport] = useState<string[]>([]);

  async function upload(values: Values) {
    const file = values.data.get('file') as File;
    const response = await send(
      'import_workflows',
      { replace: values.checked('replace') },
      { file },
    );
    setReport(describeImport((await response.json()) as WorkflowImport));
  }

  return (
    <>
      <Heading
        title="Workflows"
        about="The steps that tasks move through, and what each one sets off."
      >
        {can('create_workflow') && (
          <>
            <Change
              label="Import workflows"
              verb="Import"
              button={{ children: 'Import' }}
              onSubmit={upload}
            >
              <TextField
                label="File"
                hint="A portable workflow file, in YAML or JSON."
                name="file"
                type="file"
                required
              />
              <CheckField label="Replace workflows that have the same name" name="replace" />
            </Change>
            <Add noun="workflow" onSubmit={create}>
              <Fields />
              <AreaField
                label="Steps"
                hint="One name on each line."
                name="steps"
                defaultValue={'Backlog\nIn Progress\nDone'}
                required
              />
            </Add>
          </>
        )}
      </Heading>
      {report.length > 0 && (
        <Note>
          {report.map((line) => (
            <p>{capitalise(line)}</p>
          ))}
        </Note>
      )}
      {workflows.map((workflow) => (
        <WorkflowSection key={workflow.id} workflow={workflow} onReport={setReport} />
      ))}
    </>
  );
}
