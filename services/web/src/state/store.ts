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

/** Text that lasts through reloads, and that the app's other tabs share. Empty means absent. */
export function savedStore(name: string): Store<string> {
  const key = `slipway.${name}`;
  const store = new Store('');
  try {
    store.set(localStorage.getItem(key) ?? '');
    store.subscribe((value) =>
      value ? localStorage.setItem(key, value) : localStorage.removeItem(key),
    );
  } catch {
    // The browser forbids storage, so the value lasts only as long as the page.
  }
  addEventListener('storage', (event) => {
    if (event.key === key) {
      store.set(event.newValue ?? '');
    }
  });
  return store;
}
