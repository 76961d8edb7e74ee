import type { Problem } from '@schema';
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

import { problemOf } from '../api/client';

export interface Action {
  busy: boolean;
  problem?: Problem;
  /** Does nothing while earlier work is still running. */
  run: (work: () => Promise<unknown>) => void;
}

/** Something that the user sets off, and what went wrong with it last time. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; problem?: Problem }>({ busy: false });
  const running = useRef(false);
  const run = useCallback((work: () => Promise<unknown>) => {
    if (running.current) {
      return;
    }
    running.current = true;
    setState({ busy: true });
    void work()
      .then(() => undefined, problemOf)
      .then((problem) => {
        running.current = false;
        setState({ busy: false, problem });
      });
  }, []);
  return { ...state, run };
}

export interface Loaded<T> {
  /** The latest result, which stays while the next one loads. */
  data?: T;
  problem?: Problem;
  reload: () => void;
}

export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
): Loaded<T> {
  const [state, setState] = useState<{ data?: T; problem?: Problem }>({});
  const [round, setRound] = useState(0);
  // Reads begin in layout effects throughout the app: a plain effect would first wait for a frame.
  useLayoutEffect(() => {
    const attempt = new AbortController();
    const settle: typeof setState = (next) => {
      if (!attempt.signal.aborted) {
        setState(next);
      }
    };
    load(attempt.signal).then(
      (data) => settle({ data }),
      (error) => settle(({ data }) => ({ data, problem: problemOf(error) })),
    );
    return () => attempt.abort();
  }, [round, ...inputs]);
  return { ...state, reload: useCallback(() => setRound((last) => last + 1), []) };
}

/** The value, once it has stopped changing. */
export function useSettled<T>(value: T, delayMs = 150): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** A one-key shortcut, which rests while the user types or a dialog is open. */
export function useShortcut(key: string, act: () => void): void {
  useEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const elsewhere = (event.target as Element).closest('input, textarea, select, dialog');
      if (event.key === key && !elsewhere && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        act();
      }
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, [key, act]);
}

export function useTitle(title?: string): void {
  useEffect(() => {
    document.title = title ? `${title} · Slipway` : 'Slipway';
  }, [title]);
}
