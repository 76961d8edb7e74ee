import { useState } from 'preact/hooks';

const drafts = new Map<string, unknown>();

/** State that survives its component, so that a change of tab loses nothing that was typed. */
export function useDraft<T>(key: string): [T | undefined, (draft?: T) => void] {
  const [draft, setDraft] = useState(drafts.get(key) as T | undefined);
  function keep(next?: T) {
    if (next) {
      drafts.set(key, next);
    } else {
      drafts.delete(key);
    }
    setDraft(next);
  }
  return [draft, keep];
}
