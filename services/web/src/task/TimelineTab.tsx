import type { Launch, LaunchPhase } from '@schema';

import { call } from '../api/client';
import { byId, useCatalog } from '../state/catalog';
import { Empty, Loading, ProblemNote } from '../ui/Note';
import { clockTime, duration } from '../ui/duration';
import { pollNow, usePoll } from '../ui/polling';
import { inWords } from '../ui/wording';
import { Status, type StatusProps, statusOfTask } from './Status';
import { useTask } from './feed';
import { sessionName } from './sessions';

const REST_MS = 1000;

const PHASES: Record<NonNullable<LaunchPhase['phase']>, string> = {
  admission: 'Waiting to enter the step',
  queue: 'Waiting in line',
  checkout: 'Checking out and setting up',
  agent_start: 'Starting the agent',
  first_event: 'Waiting for its first output',
  turn: 'The agent works',
};

function outcomeOf({ stop_reason: reason }: Launch): StatusProps {
  if (reason === 'end_turn') {
    return { tone: 'done', icon: 'done', words: 'Turn ended' };
  }
  return { tone: 'idle', icon: 'idle', words: reason ? inWords(reason) : 'Never began its turn' };
}

function Phases({ launch, totalUs }: { launch: Launch; totalUs: number }) {
  const share = (us: number) => `${(100 * us) / Math.max(totalUs, 1)}%`;
  return (
    <ol class="phases">
      {launch.phases.map(({ phase, duration_us: us, complete }, index) => {
        const isUnderWay = !complete && !launch.finished_at;
        return (
          <li key={phase}>
            <span>
              {phase && PHASES[phase]}
              {!complete && <span class="muted">{isUnderWay ? ' (now)' : ' (cut short)'}</span>}
            </span>
            <span>{duration(us / 1000)}</span>
            <span class="track">
              <span class="gap" style={{ width: share(sumUs(launch.phases.slice(0, index))) }} />
              <span class={isUnderWay ? 'tone-working' : ''} style={{ width: share(us) }} />
            </span>
          </li>
        );
      })}
    </ol>
  );
}

function sumUs(phases: LaunchPhase[]): number {
  return phases.reduce((sum, phase) => sum + phase.duration_us, 0);
}

function LaunchView({ launch }: { launch: Launch }) {
  const { task } = useTask();
  const catalog = useCatalog();
  const session = byId(task.sessions, launch.session_id);
  const totalUs = sumUs(launch.phases);
  return (
    <section class="callout">
      <div class="section-head wraps">
        <h2 class="grow">
          {duration(totalUs / 1000)}
          {launch.finished_at ? '' : ' so far'}{' '}
          <small class="muted">
            from {clockTime(launch.asked_at)}
            {session && `, ${sessionName(catalog, task, session)}`}
          </small>
        </h2>
        <Status {...(launch.finished_at ? outcomeOf(launch) : statusOfTask(task))} />
      </div>
      <Phases launch={launch} totalUs={totalUs} />
    </section>
  );
}

export function TimelineTab() {
  const { task } = useTask();
  // No event tells of time passing, so a launch that is under way is read again.
  const { data, problem } = usePoll(
    (signal) => call('get_task_timeline', { task_id: task.id }, signal),
    [task.revision],
    REST_MS,
    ({ launches }) => launches.every((launch) => launch.finished_at),
  );
  return (
    <div class="page" tabIndex={0}>
      <ProblemNote problem={problem} onRetry={pollNow} />
      {!data && !problem && <Loading />}
      {data?.launches.length === 0 ? (
        <Empty icon="clock" title="Nothing has been launched">
          <p>Once an agent is asked to start, this shows where the time goes.</p>
        </Empty>
      ) : (
        data && <p class="muted">Where the time of each prompt went, the latest first.</p>
      )}
      {data?.launches.toReversed().map((launch) => (
        <LaunchView key={`${launch.session_id} ${launch.asked_at}`} launch={launch} />
      ))}
    </div>
  );
}
