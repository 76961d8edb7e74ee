import type { Control, Workspace } from '@schema';

import { call } from '../api/client';
import { TextField, type Values } from '../ui/Form';
import { Heading, Row } from '../ui/Rows';
import { count } from '../ui/wording';
import { Pause, Resume, pauseTitle, targetOf } from './Pauses';
import { Act, Attribution, ReasonField, Section, usePaged } from './parts';

const MOST_LIVE_AGENTS = 1_000_000;

const DEEDS = { pause: 'Paused', resume: 'Resumed', drain: 'Drained', undrain: 'Undrained' };

function describe(control: Control): string {
  const { action, max_live_agents: limit } = control;
  if (action && action !== 'limit') {
    return `${DEEDS[action]} ${targetOf(control)}`;
  }
  return limit
    ? `Limited ${control.target} to ${count(limit, 'live agent')}`
    : `Lifted the limit of ${control.target}`;
}

function LimitRow({ workspace, control }: { workspace: Workspace; control?: Control }) {
  const { id, name, max_live_agents: limit } = workspace;
  const save = (values: Values) =>
    call('limit_workspace', {
      workspace_id: id,
      max_live_agents: values.number('limit'),
      reason: values.text('reason'),
    });
  return (
    <Row
      name={name}
      tags={[limit ? `At most ${count(limit, 'live agent')}` : 'No limit']}
      about={control && <Attribution control={control} />}
    >
      <Act
        label={`Limit ${name}`}
        verb="Save"
        button={{ children: 'Limit', 'aria-label': `Limit ${name}` }}
        onSubmit={save}
      >
        <TextField
          label="Most live agents"
          hint="Leave it empty for no limit. Lowering it ends idle agents, but no turn."
          name="limit"
          type="number"
          min={0}
          max={MOST_LIVE_AGENTS}
          defaultValue={limit ? String(limit) : ''}
          autofocus
        />
        <ReasonField autofocus={false} />
      </Act>
    </Row>
  );
}

function Limits({ controls }: { controls: Control[] }) {
  const { data, foot } = usePaged((page, signal) => call('list_workspaces', page, signal));
  const limits = controls.filter(({ action }) => action === 'limit');
  return (
    <Section title="Workspace limits">
      <ul class="rows">
        {data?.workspaces.map((workspace) => (
          <LimitRow
            key={workspace.id}
            workspace={workspace}
            control={limits.find((control) => control.workspace_id === workspace.id)}
          />
        ))}
      </ul>
      {foot}
    </Section>
  );
}

export function Controls() {
  const { data, foot } = usePaged((page, signal) => call('list_controls', page, signal));
  const pauses = data?.in_force.filter(({ action }) => action === 'pause');
  return (
    <>
      <Heading title="Controls" about="Hold launches, or keep a workspace from taking every slot.">
        <Pause />
      </Heading>
      <Section title="Pauses">
        {pauses?.length === 0 && <p class="muted">Nothing is paused.</p>}
        <ul class="rows">
          {pauses?.map((control) => (
            <Row
              key={control.id}
              name={pauseTitle(control)}
              about={<Attribution control={control} />}
            >
              <Resume control={control} />
            </Row>
          ))}
        </ul>
      </Section>
      <Limits controls={data?.in_force ?? []} />
      <Section title="Who did what">
        {data?.record.length === 0 && <p class="muted">Nobody has used a control yet.</p>}
        <ul class="rows">
          {data?.record.map((control) => (
            <Row
              key={control.id}
              name={describe(control)}
              about={<Attribution control={control} />}
            />
          ))}
        </ul>
        {foot}
      </Section>
    </>
  );
}
