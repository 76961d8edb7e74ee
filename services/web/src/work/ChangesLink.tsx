import type { Message } from '@schema';

import { useTask } from '../task/feed';
import { Icon } from '../ui/Icon';
import { Link } from '../ui/Link';
import { count } from '../ui/wording';
import { useChanges } from './changes';

/** The way from a turn that has ended to the work that it left. */
export function ChangesLink({ messages }: { messages: readonly Message[] }) {
  const { task } = useTask();
  // Once for each turn, since a reply's launch would wait behind another reading.
  const turnsLast = messages.filter((message) => message.kind !== 'user').at(-1);
  const checkouts = useChanges(turnsLast?.id ?? '').data?.checkouts ?? [];
  const files = checkouts.reduce((sum, checkout) => sum + checkout.file_count, 0);
  if (files === 0) {
    return null;
  }
  return (
    <div class="actions">
      <Link href={`/tasks/${task.id}?tab=files`} class="button">
        <Icon name="file" />
        Review {count(files, 'changed file')}
      </Link>
    </div>
  );
}
