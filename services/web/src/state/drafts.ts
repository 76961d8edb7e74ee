// What was typed and not yet sent. It lasts through a change of view and a reload of the tab.
import { newRequestKey } from '../api/client';
import { token } from '../api/credentials';
import { Store, readSaved, useStore, writeSaved } from './store';

interface Drafts {
  /** The end of the token that they were typed under, so that no other user is shown them. */
  owner: string;
  byName: Partial<Record<string, unknown>>;
}

function currentOwner(): string {
  return token.value.slice(-6);
}

function restore(): Drafts {
  try {
    return JSON.parse(readSaved('sessionStorage', 'drafts') ?? '') as Drafts;
  } catch {
    return { owner: currentOwner(), byName: {} };
  }
}

const drafts = new Store(restore());

function dropOthersDrafts() {
  if (drafts.value.owner !== currentOwner()) {
    drafts.set({ owner: currentOwner(), byName: {} });
  }
}

drafts.subscribe((value) => writeSaved('sessionStorage', 'drafts', JSON.stringify(value)));
token.subscribe(dropOthersDrafts);
dropOthersDrafts();

export function hasDraft(name: string): boolean {
  return drafts.value.byName[name] !== undefined;
}

/** A change is given the draft as it is by then, which matters to one that waited for a reply. */
export type ChangeDraft<T> = (change: (latest?: T) => T | undefined) => void;

export function useDraft<T>(name: string): [T | undefined, ChangeDraft<T>] {
  const changeDraft: ChangeDraft<T> = (change) => {
    const { owner, byName } = drafts.value;
    drafts.set({ owner, byName: { ...byName, [name]: change(byName[name] as T | undefined) } });
  };
  return [useStore(drafts).byName[name] as T | undefined, changeDraft];
}

/** Text with its `external_id`: sent again it takes effect once, and edited it is a new request. */
export function useRequestDraft(name: string) {
  const [draft, changeDraft] = useDraft<{ text: string; key: string }>(name);
  return {
    text: draft?.text ?? '',
    key: draft?.key,
    setText: (text: string) =>
      changeDraft(() => (text ? { text, key: newRequestKey() } : undefined)),
    /** Forgets the text, unless it has been edited since. */
    markSent: () => changeDraft((latest) => (latest?.key === draft?.key ? undefined : latest)),
  };
}
