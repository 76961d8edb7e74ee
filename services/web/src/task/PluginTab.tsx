import type { PluginView } from '@schema';

import { ProblemNote } from '../ui/Note';
import { isWebAddress } from '../ui/wording';
import { useTask } from './feed';

function addressFor(view: PluginView, taskId: string): string | undefined {
  try {
    const address = new URL(view.url ?? '');
    address.searchParams.set('task_id', taskId);
    return isWebAddress(address.href) ? address.href : undefined;
  } catch {
    return undefined;
  }
}

export function PluginTab({ view }: { view: PluginView }) {
  const address = addressFor(view, useTask().task.id);
  if (!address) {
    return <ProblemNote problem={{ status: 0, detail: "this view's URL is not a web address" }} />;
  }
  // Without allow-same-origin the page has no origin, so it cannot reach the token even if it is
  // served from this host.
  return (
    <iframe
      class="plugin"
      title={view.name}
      src={address}
      sandbox="allow-scripts allow-forms allow-popups"
      referrerpolicy="no-referrer"
    />
  );
}
