import { useTask } from '../task/feed';
import { Icon } from '../ui/Icon';
import { Link } from '../ui/Link';
import { count } from '../ui/wording';
import { useChanges } from './changes';

/** The way from a turn that has ended to the work that it left. */
export function ChangesLink() {
  const { task } = useTask();
  const checkouts = useChanges().data?.checkouts ?? [];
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
