import type { Session } from '@schema';

import { FailureEntry } from '../failure/FailureEntry';
import { useStore } from '../state/store';
import { useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { Loading, ProblemNote } from '../ui/Note';
import { ChangesLink } from '../work/ChangesLink';
import { DistantPermissions } from './DistantPermissions';
import { Entry } from './Entry';
import { NotStarted, TurnStatus } from './TurnStatus';
import { useScrolling } from './scrolling';
import type { TranscriptWindow } from './window';

interface Props {
  source: TranscriptWindow;
  session?: Session;
  /** The unresolved failure is shown elsewhere. */
  omitActiveFailure?: boolean;
}

export function Transcript({ source, session, omitActiveFailure }: Props) {
  const { task } = useTask();
  const { messages, loaded, hasEarlier, hasLater, problem } = useStore(source);
  const { scroller, away, onScroll, toEnd } = useScrolling(source);
  const active = session?.error;
  const turnHasEnded = session?.state === 'waiting' && !active;
  const activeEntry = active && messages.find(({ error }) => error?.stamp === active.stamp);
  return (
    <div class="transcript">
      <div
        class="page"
        ref={scroller}
        onScroll={onScroll}
        tabIndex={0}
        role="region"
        aria-label="Transcript"
      >
        <div class="entries">
          {hasEarlier && (
            <Button look="quiet" icon="up" onClick={() => source.showEarlier()}>
              Earlier messages
            </Button>
          )}
          {!loaded && !problem && <Loading />}
          {loaded && messages.length === 0 && task.state === 'created' && <NotStarted />}
          {messages
            .filter((message) => !omitActiveFailure || message !== activeEntry)
            .map((message) => (
              <Entry key={message.id} message={message} session={session} />
            ))}
          {hasLater && (
            <Button look="quiet" icon="down" onClick={() => source.showLater()}>
              Later messages
            </Button>
          )}
          {/* Its entry is outside the window, and its controls must stay in reach. */}
          {loaded && active && !activeEntry && !omitActiveFailure && (
            <FailureEntry failure={active} active={active} />
          )}
          {session && (hasEarlier || hasLater) && (
            <DistantPermissions session={session} shown={messages} />
          )}
          {loaded && !hasLater && <TurnStatus session={session} />}
          {loaded && !hasLater && turnHasEnded && <ChangesLink messages={messages} />}
          <ProblemNote problem={problem} onRetry={() => source.showLatest()} />
        </div>
      </div>
      {(away || hasLater) && (
        <div class="jump">
          <Button icon="down" onClick={toEnd}>
            Latest
          </Button>
        </div>
      )}
    </div>
  );
}
