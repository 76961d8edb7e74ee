import type { Control } from '@schema';
import { useState } from 'preact/hooks';

import { call, everyPage } from '../api/client';
import { SelectField, type Values } from '../ui/Form';
import { useLoad } from '../ui/hooks';
import { capitalise } from '../ui/wording';
import { Act, ReasonField } from './parts';
import { useWorkspaces } from './workspaces';

export function targetOf({ target }: Control): string {
  return target === 'all' ? 'all launches' : (target ?? '');
}

export function pauseTitle(control: Control): string {
  return `${capitalise(targetOf(control))} ${control.workspace_id ? 'is' : 'are'} paused`;
}

function AgentChoice({ workspaceId }: { workspaceId: string }) {
  const { data = [] } = useLoad(
    () => everyPage((cursor) => call('list_agent_profiles', { cursor, workspace_id: workspaceId })),
    [],
  );
  const choices = data.flatMap((page) => page.agent_profiles);
  return <SelectField label="Agent" name="agent" choices={choices} none="All its agents" />;
}

function PauseFields() {
  const [workspaceId, setWorkspaceId] = useState('');
  return (
    <>
      <p>
        No new turn starts until you resume. Running turns go on, and new tasks and messages wait in
        their order.
      </p>
      <SelectField
        label="Workspace"
        name="workspace"
        choices={useWorkspaces()}
        none="All workspaces"
        onChoose={setWorkspaceId}
      />
      {workspaceId && <AgentChoice key={workspaceId} workspaceId={workspaceId} />}
      <ReasonField />
    </>
  );
}

export function Pause() {
  const pause = (values: Values) =>
    call('pause', {
      workspace_id: values.text('workspace') || undefined,
      agent_profile_id: values.text('agent') || undefined,
      reason: values.text('reason'),
    });
  return (
    <Act
      label="Pause launches"
      verb="Pause"
      button={{ icon: 'pause', children: 'Pause launches' }}
      onSubmit={pause}
    >
      <PauseFields />
    </Act>
  );
}

export function Resume({ control }: { control: Control }) {
  const { workspace_id, agent_profile_id } = control;
  const label = `Resume ${targetOf(control)}`;
  return (
    <Act
      label={label}
      verb="Resume"
      button={{ children: 'Resume', 'aria-label': label }}
      onSubmit={(values) =>
        call('resume', { workspace_id, agent_profile_id, reason: values.text('reason') })
      }
    >
      <p>The tasks that this pause holds start as slots allow. Any other pause stays in force.</p>
      <ReasonField />
    </Act>
  );
}
