import type { Session } from '@schema';
import { useLayoutEffect, useMemo } from 'preact/hooks';

import { FailureEntry } from '../failure/FailureEntry';
import { useCanAdvance, useTask } from '../task/feed';
import { Disclosure } from '../ui/Disclosure';
import { lazy } from '../ui/lazy';
import { Composer } from './Composer';
import { Transcript } from './Transcript';
import { TranscriptWindow } from './window';

const TerminalView = lazy<{ session: Session }>(
  async () => (await import('../terminal/TerminalView')).TerminalView,
);

/** One session, or the messages of a task that has none yet. */
export function SessionView({ session }: { session?: Session }) {
  const { task, feed } = useTask();
  const writable = useCanAdvance('message_task');
  const transcript = useMemo(() => new TranscriptWindow(feed, session?.id), [session?.id]);

  useLayoutEffect(() => transcript.follow(), [transcript]);
  useLayoutEffect(() => transcript.refreshDeliveries(), [task.revision]);

  return (
    <div class="session">
      {session?.terminal ? (
        <>
          <TerminalView session={session} />
          <div class="terminal-notes stack" tabIndex={0}>
            {session.error && <FailureEntry failure={session.error} active={session.error} />}
            <Disclosure summary="Messages and past failures">
              {() => <Transcript source={transcript} session={session} omitActiveFailure />}
            </Disclosure>
          </div>
        </>
      ) : (
        <Transcript source={transcript} session={session} />
      )}
      {writable && <Composer session={session} />}
    </div>
  );
}
