import { useCatalog } from '../state/catalog';
import { Icon } from '../ui/Icon';
import { Link } from '../ui/Link';

export function PauseSign() {
  return (
    <div class="note pause-sign tone-attention" role="status">
      <Icon name="pause" />
      <div class="grow">
        <strong>An operator has paused launches.</strong> The tasks that are held keep their place,
        and start once the pause ends.
      </div>
      {useCatalog().can('resume') && (
        <Link href="/operations/controls" class="button">
          See the pause
        </Link>
      )}
    </div>
  );
}
