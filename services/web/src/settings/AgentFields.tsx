import type { ProfileChoice } from '@schema';

import { useCatalog } from '../state/catalog';
import { SelectField, TextField, type Values } from '../ui/Form';

/** The agent of a workflow or step. An imported one may name a profile that does not exist. */
export function AgentFields({ choice, none }: { choice?: ProfileChoice; none: string }) {
  const names = new Set([
    ...useCatalog().profiles.map(({ name }) => name),
    choice?.agent_name ?? '',
  ]);
  const choices = [...names].filter(Boolean).map((name) => ({ id: name, name }));
  return (
    <div class="field-row">
      <SelectField
        label="Agent"
        name="agent"
        choices={choices}
        none={none}
        initial={choice?.agent_name}
      />
      <TextField
        label="Model"
        name="model"
        defaultValue={choice?.model}
        placeholder="The profile's"
      />
      <TextField label="Mode" name="mode" defaultValue={choice?.mode} placeholder="The profile's" />
    </div>
  );
}

export function readAgent(values: Values, before?: ProfileChoice): ProfileChoice | undefined {
  const fields = {
    agent_name: values.text('agent'),
    model: values.text('model'),
    mode: values.text('mode'),
  };
  return Object.values(fields).some(Boolean) ? { ...before, ...fields } : undefined;
}
