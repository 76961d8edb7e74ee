import type { AgentProfile } from '@schema';
import { useState } from 'preact/hooks';

import { ApiError, call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { AreaField, CheckField, SelectField, TextField, type Values } from '../ui/Form';
import { Empty } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { Add, Edit, Remove } from './parts';

const DEFAULT_IDLE_TIMEOUT_S = 600;

const KINDS = [
  { id: 'acp', name: 'ACP agent' },
  { id: 'passthrough', name: 'Terminal program' },
];
const PERMISSIONS = [
  { id: 'ask', name: 'Ask a person' },
  { id: 'allow', name: 'Allow everything' },
];

function Fields({ profile }: { profile?: AgentProfile }) {
  const [kind, setKind] = useState<string>(profile?.kind ?? 'acp');
  const isDefault =
    profile && useCatalog().caller.workspace?.default_agent_profile_id === profile.id;
  const names = profile?.env_names.join(', ');
  return (
    <>
      <div class="field-row">
        <TextField label="Name" name="name" defaultValue={profile?.name} required autofocus />
        <SelectField label="Kind" name="kind" choices={KINDS} initial={kind} onChoose={setKind} />
      </div>
      <TextField label="Description" name="description" defaultValue={profile?.description} />
      <AreaField
        label="Command"
        hint="The program, then each argument on a line of its own."
        class="mono"
        name="command"
        defaultValue={profile?.command.join('\n')}
        required
      />
      {kind === 'acp' ? (
        <div key="acp" class="field-row">
          <TextField label="Model" name="model" defaultValue={profile?.model} />
          <TextField label="Mode" name="mode" defaultValue={profile?.mode} />
          <SelectField
            label="Permissions"
            name="permissions"
            choices={PERMISSIONS}
            initial={profile?.permissions}
          />
        </div>
      ) : (
        <div key="passthrough" class="field-row">
          <TextField
            label="Ready pattern"
            class="mono"
            name="ready"
            defaultValue={profile?.ready_pattern}
          />
          <TextField
            label="Quiet time (ms)"
            name="quiet"
            type="number"
            min={0}
            defaultValue={profile?.quiet_ms || undefined}
          />
        </div>
      )}
      <AreaField
        label="Environment"
        hint={`NAME=value on each line. Values are never shown again.${names ? ` Anything here replaces all of: ${names}.` : ''}`}
        class="mono"
        name="env"
        spellcheck={false}
      />
      <div class="field-row">
        <TextField
          label="Variables from the launcher"
          name="inherit"
          defaultValue={profile?.env_from.join(' ')}
        />
        <TextField
          label="Idle time-out (s)"
          name="idle"
          type="number"
          min={0}
          defaultValue={profile?.idle_timeout_s ?? DEFAULT_IDLE_TIMEOUT_S}
          required
        />
      </div>
      {!isDefault && <CheckField label="Make it the default agent" name="default" />}
    </>
  );
}

function readVariable(line: string, index: number): [string, string] {
  const split = line.indexOf('=');
  if (split < 1) {
    throw new ApiError({
      status: 400,
      detail: `line ${index + 1} of the environment is not NAME=value`,
    });
  }
  return [line.slice(0, split).trim(), line.slice(split + 1)];
}

function read(values: Values, before?: AgentProfile) {
  const variables = values.lines('env').map(readVariable);
  // An argument may be empty or span lines, which the text cannot show: untouched, it is kept.
  const sameCommand = before?.command.join('\n') === values.text('command').replaceAll('\r', '');
  return {
    name: values.text('name'),
    description: values.text('description'),
    kind: values.text('kind') as AgentProfile['kind'],
    command: sameCommand ? before.command : values.lines('command'),
    model: values.text('model'),
    mode: values.text('mode'),
    permissions: (values.text('permissions') || undefined) as AgentProfile['permissions'],
    ready_pattern: values.text('ready'),
    quiet_ms: values.number('quiet'),
    env: variables.length > 0 ? Object.fromEntries(variables) : undefined,
    env_from: values
      .text('inherit')
      .split(/[\s,]+/)
      .filter(Boolean),
    idle_timeout_s: values.number('idle'),
  };
}

export function Profiles() {
  const { profiles, caller, can } = useCatalog();
  const editable = can('update_agent_profile');

  async function save(values: Values, before?: AgentProfile) {
    const fields = read(values, before);
    const saved = await (before
      ? call('update_agent_profile', { id: before.id, ...fields })
      : call('create_agent_profile', fields));
    if (values.checked('default')) {
      await call('update_workspace', {
        id: saved.workspace_id ?? '',
        default_agent_profile_id: saved.id,
      });
    }
  }

  return (
    <>
      <Heading title="Agents" about="A profile says how to run one kind of agent.">
        {editable && (
          <Add noun="profile" onSubmit={save}>
            <Fields />
          </Add>
        )}
      </Heading>
      {profiles.length === 0 && (
        <Empty icon="reply" title="No agents yet">
          <p>
            When it starts, <code>slipway up</code> adds the agents that it finds installed. The
            operator can add any other.
          </p>
        </Empty>
      )}
      <ul class="rows">
        {profiles.map((profile) => (
          <Row
            key={profile.id}
            name={profile.name}
            about={profile.description ?? <code>{profile.command.join(' ')}</code>}
            tags={[
              profile.id === caller.workspace?.default_agent_profile_id && 'default',
              profile.kind === 'passthrough' && 'terminal',
              profile.permissions === 'allow' && 'never asks',
              profile.model,
            ]}
          >
            {editable && (
              <>
                <Edit name={profile.name} onSubmit={(values) => save(values, profile)}>
                  <Fields profile={profile} />
                </Edit>
                <Remove
                  name={profile.name}
                  onSubmit={() => call('delete_agent_profile', { id: profile.id })}
                >
                  <p>Steps that name this profile will fail to start until they name another.</p>
                </Remove>
              </>
            )}
          </Row>
        ))}
      </ul>
    </>
  );
}
