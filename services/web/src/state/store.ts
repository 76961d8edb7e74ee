import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that components can follow. */
export class Store<T> {
  readonly #listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    this.#listeners.forEach((listener) => listener(value));
  }

  subscribe(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    setSeen(store.value);
    return store.subscribe(setSeen);
  }, [store]);
  return store.value;
}

type Area = 'localStorage' | 'sessionStorage';

const PREFIX = 'slipway.';

export function readSaved(area: Area, name: string): string | undefined {
  try {
    return window[area].getItem(PREFIX + name) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeSaved(area: Area, name: string, value: string): void {
  try {
    window[area].setItem(PREFIX + name, value);
  } catch {
    // Storage is forbidden or full, so the value lasts only as long as the page.
  }
}

/** Text that lasts through reloads, and that the app's other tabs share. Empty means absent. */
export function savedStore(name: string): Store<string> {
  const read = () => readSaved('localStorage', name) ?? '';
  const store = new Store(read());
  store.subscribe((value) => writeSaved('localStorage', name, value));
  addEventListener('storage', (event) => {
    if (event.key === PREFIX + name) {
      store.set(read());
    }
  });
  return store;
}

/** A choice that each tab makes for itself. A new tab begins with the last one made in any. */
export function tabStore(name: string): Store<string> {
  const initial = readSaved('sessionStorage', name) ?? readSaved('localStorage', name) ?? '';
  const store = new Store(initial);
  writeSaved('sessionStorage', name, initial);
  store.subscribe((value) => {
    writeSaved('sessionStorage', name, value);
    writeSaved('localStorage', name, value);
  });
  return store;
}
