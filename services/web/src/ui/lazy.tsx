import type { ComponentChildren, FunctionComponent } from 'preact';

import { Store, useStore } from '../state/store';
import { Loading, ProblemNote } from './Note';

const NOT_LOADED = {
  status: 0,
  detail: 'could not load this part of the app',
  hint: 'The connection may be down, or Slipway may have been upgraded.',
};

/** A component whose code is fetched at its first use. Until then, `standIn` shows. */
export function lazy<Props extends object>(
  load: () => Promise<FunctionComponent<Props>>,
  standIn?: (props: Props) => ComponentChildren,
): FunctionComponent<Props> & { preload: () => void } {
  const code = new Store<{ Loaded?: FunctionComponent<Props>; failed?: boolean }>({});
  let request: Promise<void> | undefined;
  function preload() {
    request ??= load().then(
      (component) => code.set({ Loaded: component }),
      () => code.set({ failed: true }),
    );
  }
  function Lazy(props: Props) {
    const { Loaded, failed } = useStore(code);
    preload();
    if (Loaded) {
      return <Loaded {...props} />;
    }
    if (standIn) {
      return standIn(props);
    }
    return failed ? (
      <ProblemNote problem={NOT_LOADED} onRetry={() => location.reload()} />
    ) : (
      <Loading />
    );
  }
  return Object.assign(Lazy, { preload });
}
