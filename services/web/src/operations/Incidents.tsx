import type { Incident } from '@schema';

import { call } from '../api/client';
import { setQuery, useAddress } from '../state/router';
import { Status } from '../task/Status';
import { Age } from '../ui/Age';
import { Hint } from '../ui/Hint';
import { Empty, Loading, ProblemNote } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { clockTime } from '../ui/duration';
import { usePoll } from '../ui/polling';
import { capitalise, count, inWords } from '../ui/wording';
import { Retry, RetryReport } from './Retry';
import { LIST_REST_MS, RowLink, Section, figure, usePaged } from './parts';

const RESOURCES = { repository: 'repository', agent_profile: 'agent', launcher: 'launcher' };

export function incidentTitle({ cause, resource_kind: kind, resource }: Incident): string {
  return `${inWords(cause)}${kind ? `: ${RESOURCES[kind]} ${resource}` : ''}`;
}

function extentOf(incident: Incident): string {
  const { active_count: active, recovering_count: recovering, workspace_name: name } = incident;
  return [
    count(active, 'failure'),
    name && ` in workspace ${name}`,
    ` since ${clockTime(incident.first_occurred_at)}`,
    recovering > 0 && `, of which ${figure(recovering)} recovering`,
  ]
    .filter(Boolean)
    .join('');
}

export function Incidents() {
  const { data, foot } = usePaged((page, signal) =>
    call('list_incidents', { ...page, workspace_id: undefined }, signal),
  );
  return (
    <>
      <Heading title="Incidents" about="Active failures that share a cause, the largest first." />
      {data?.incidents.length === 0 && <Empty icon="done" title="No incident is open" />}
      <ul class="rows">
        {data?.incidents.map((incident) => (
          <Row
            key={incident.id}
            name={
              <RowLink href={`/operations/incidents/${incident.id}`}>
                {incidentTitle(incident)}
              </RowLink>
            }
            about={`${extentOf(incident)}. ${capitalise(incident.message)}`}
          />
        ))}
      </ul>
      {foot}
    </>
  );
}

function IncidentTasks({ id }: { id: string }) {
  const { data, problem, foot } = usePaged((page, signal) =>
    call('list_incident_tasks', { ...page, id }, signal),
  );
  return (
    <Section title="Failed tasks">
      <ul class="rows">
        {data?.tasks.map(({ task_id: taskId, title, failure }) => (
          <Row key={failure?.id} name={<RowLink href={`/tasks/${taskId}`}>{title}</RowLink>}>
            {failure?.recovering ? (
              <Status tone="working" icon="spinner" words="Recovering" />
            ) : (
              <Age of={failure?.occurred_at} />
            )}
          </Row>
        ))}
      </ul>
      {problem?.status !== 404 && foot}
    </Section>
  );
}

export function IncidentPage({ id }: { id: string }) {
  const { data: incident, problem } = usePoll(
    (signal) => call('get_incident', { id }, signal),
    [],
    LIST_REST_MS,
  );
  // The address keeps the retry, whose report outlives the incident.
  const askedId = useAddress().searchParams.get('retry') ?? undefined;
  const retryId = askedId ?? incident?.retry_id;
  const hasEnded = problem?.status === 404;
  return (
    <>
      {hasEnded && (
        <Heading title="This incident is not open" about="No active failure has its cause now." />
      )}
      {!hasEnded && <ProblemNote problem={problem} />}
      {!incident && !problem && <Loading />}
      {incident && !hasEnded && (
        <>
          <Heading title={incidentTitle(incident)} about={`${extentOf(incident)}.`}>
            <Retry incident={incident} onBegun={(retry) => setQuery({ retry: retry.id })} />
          </Heading>
          <div class="callout tone-failed">
            <strong>{capitalise(incident.message)}</strong>
            <p>
              <Hint text={incident.hint} />
            </p>
          </div>
        </>
      )}
      {retryId && <RetryReport key={retryId} id={retryId} />}
      {incident && !hasEnded && <IncidentTasks id={id} />}
    </>
  );
}
