import type { Problem } from '@schema';
import { useLayoutEffect, useState } from 'preact/hooks';

import { problemOf } from '../api/client';
import { Store, useStore } from '../state/store';

const ANSWER_LIMIT_MS = 10_000;
/** A slow server is asked less often: the rest lasts this many times as long as the read. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 10_000;

const round = new Store(0);

/** Makes everything that is polled read again now, which is for after the user's own change. */
export function pollNow(): void {
  round.set(round.value + 1);
}

export interface Polled<T> {
  /** The latest result, which stays while later reads fail. */
  data?: T;
  problem?: Problem;
}

/**
 * Reads again and again, one read at a time, while the browser tab is shown. A refusal ends that,
 * and so does a result for which `isFinal` holds.
 */
export function usePoll<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
  restMs: number,
  isFinal?: (data: T) => boolean,
): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useLayoutEffect(() => {
    let attempt: AbortController | undefined;
    let timer = 0;

    function stop() {
      clearTimeout(timer);
      attempt?.abort();
      attempt = undefined;
    }

    async function read() {
      stop();
      if (document.hidden) {
        return;
      }
      const mine = (attempt = new AbortController());
      const beganMs = performance.now();
      timer = setTimeout(() => mine.abort(), ANSWER_LIMIT_MS);
      const outcome: Polled<T> = await load(mine.signal).then(
        (data) => ({ data }),
        (error) => ({ problem: problemOf(error) }),
      );
      if (attempt !== mine) {
        return;
      }
      clearTimeout(timer);
      setState(({ data }) => ({ data, ...outcome }));
      if (outcome.problem?.status !== 403 && !(outcome.data && isFinal?.(outcome.data))) {
        const backOffMs = Math.min(REST_FACTOR * (performance.now() - beganMs), LONGEST_REST_MS);
        timer = setTimeout(begin, Math.max(restMs, backOffMs));
      }
    }

    const begin = () => void read();
    addEventListener('visibilitychange', begin);
    begin();
    return () => {
      removeEventListener('visibilitychange', begin);
      stop();
    };
  }, [useStore(round), ...inputs]);
  return state;
}
