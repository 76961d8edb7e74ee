import { Store, useStore } from './store';

const address = new Store(new URL(location.href));

addEventListener('popstate', () => address.set(new URL(location.href)));

export function useAddress(): URL {
  return useStore(address);
}

export function navigate(target: string | URL, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', target);
  address.set(new URL(location.href));
}

/** Changes parameters of the query in place. An empty value removes one. */
export function setQuery(changes: Record<string, string>, { replace = true } = {}): void {
  const target = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) {
      target.searchParams.set(name, value);
    } else {
      target.searchParams.delete(name);
    }
  }
  navigate(target, { replace });
}
