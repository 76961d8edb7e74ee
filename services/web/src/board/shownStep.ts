import type { Step, Task } from '@schema';
import { useLayoutEffect, useState } from 'preact/hooks';

import { byId } from '../state/catalog';
import { setQuery, useAddress } from '../state/router';

/** The one step that a phone shows. If the card last previewed leaves it empty, that card's step. */
export function useShownStep(steps: Step[], tasksOf: (step: Step) => Task[]) {
  const query = useAddress().searchParams;
  const previewId = query.get('preview');
  const [followedId, setFollowedId] = useState<string>();

  useLayoutEffect(() => {
    if (previewId) {
      setFollowedId(previewId);
    }
  }, [previewId]);

  function show(step: Step) {
    setFollowedId(undefined);
    setQuery({ step: step.id });
  }

  const hasCards = (step: Step) => tasksOf(step).length > 0;
  const chosen = byId(steps, query.get('step') ?? '') ?? steps.find(hasCards) ?? steps[0];
  const followed = steps.find((step) => byId(tasksOf(step), followedId));
  const shown = chosen && hasCards(chosen) ? chosen : (followed ?? chosen);
  return { shown, show };
}
