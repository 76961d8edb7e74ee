// A window of bounded size on one session's transcript, kept current from the task's stream.
import type { Message, Problem } from '@schema';

import { type Request, call, problemOf } from '../api/client';
import { Store } from '../state/store';
import type { TaskFeed } from '../task/feed';

const PAGE_SIZE = 60;
const MAX_MESSAGES = 4 * PAGE_SIZE;
/** Entries are shown in batches, so a torrent of output costs a few renders a second. */
const BATCH_MS = 60;

/** A message that includes its continuations up to the `seq` in `through`. */
export type Assembled = Message & { through: number };

export interface TranscriptState {
  messages: Assembled[];
  loaded: boolean;
  hasEarlier: boolean;
  hasLater: boolean;
  problem?: Problem;
}

function continued(message: Assembled, entry: Message): Assembled {
  return {
    ...message,
    ...entry,
    seq: message.seq,
    created_at: message.created_at,
    through: entry.seq,
    text: (message.text ?? '') + (entry.text ?? ''),
    options: entry.options.length > 0 ? entry.options : message.options,
    tool_call: entry.tool_call ? { ...message.tool_call, ...entry.tool_call } : message.tool_call,
  };
}

export class TranscriptWindow extends Store<TranscriptState> {
  /** Whether the reader is at the end. If not, a full window stops growing rather than slide. */
  following = true;
  #entries: Message[] = [];
  #reads = Promise.resolve();
  #readsUnderWay = 0;

  constructor(
    readonly feed: TaskFeed,
    readonly sessionId?: string,
  ) {
    super({ messages: [], loaded: false, hasEarlier: false, hasLater: false });
  }

  /** Returns the function that stops it. */
  follow(): () => void {
    const stop = this.feed.entries.subscribe((entry) => {
      if (this.#entries.push(entry as Message) === 1) {
        setTimeout(() => this.#applyEntries(), BATCH_MS);
      }
    });
    this.showLatest();
    return stop;
  }

  showLatest(): void {
    this.#inTurn(async () => {
      const { page, more } = await this.#read({ newest_first: true });
      this.set({ messages: page.reverse(), loaded: true, hasEarlier: more, hasLater: false });
    });
  }

  showEarlier(): void {
    this.#inTurn(async () => {
      const { messages, hasLater } = this.value;
      const { page, more } = await this.#read({ newest_first: true, before: messages[0]?.seq });
      const all = [...page.reverse(), ...messages];
      const overfull = all.length > MAX_MESSAGES;
      this.set({
        messages: all.slice(0, MAX_MESSAGES),
        loaded: true,
        hasEarlier: more,
        hasLater: hasLater || overfull,
      });
    });
  }

  showLater(): void {
    this.#inTurn(async () => {
      const { page, more } = await this.#read({ after: this.value.messages.at(-1)?.seq });
      this.#showEnd([...this.value.messages, ...page], more);
    });
  }

  /** The delivery of a user's message writes no entry, so its status has to be asked for. */
  refreshDeliveries(): void {
    this.#inTurn(async () => {
      const waiting = this.value.messages.filter(
        ({ kind, status }) => kind === 'user' && (!status || status === 'queued'),
      );
      const [first, last] = [waiting[0], waiting.at(-1)];
      if (!first || !last) {
        return;
      }
      const { page } = await this.#read({
        after: first.seq - 1,
        before: last.seq + 1,
        limit: MAX_MESSAGES,
      });
      const fresh = (message: Assembled) => page.find(({ id }) => id === message.id) ?? message;
      const messages = this.value.messages.map((one) => (one.kind === 'user' ? fresh(one) : one));
      this.set({ ...this.value, messages, problem: undefined });
    });
  }

  async #read(range: Partial<Request<'get_task_conversation'>>) {
    const scope = { task_id: this.feed.id, session_id: this.sessionId, limit: PAGE_SIZE };
    const list = await call('get_task_conversation', { ...scope, ...range });
    const page = list.messages.map((message) => ({ ...message, through: list.last_message_seq }));
    return { page, more: Boolean(list.next_cursor) };
  }

  /** Entries wait meanwhile, since they may continue messages that the read is about to bring. */
  #inTurn(read: () => Promise<void>) {
    this.#readsUnderWay += 1;
    this.#reads = this.#reads
      .then(read)
      .catch((error) => this.set({ ...this.value, problem: problemOf(error) }))
      .finally(() => {
        this.#readsUnderWay -= 1;
        this.#applyEntries();
      });
  }

  #showEnd(messages: Assembled[], hasLater: boolean) {
    const hasEarlier = this.value.hasEarlier || messages.length > MAX_MESSAGES;
    this.set({ messages: messages.slice(-MAX_MESSAGES), loaded: true, hasEarlier, hasLater });
  }

  #applyEntries() {
    if (this.#readsUnderWay > 0 || this.#entries.length === 0) {
      return;
    }
    const entries = this.#entries.splice(0);
    if (!this.value.loaded) {
      return;
    }
    const messages = new Map(this.value.messages.map((message) => [message.id, message]));
    const lastSeq = this.value.messages.at(-1)?.seq ?? 0;
    let { hasLater } = this.value;
    let inherited = false;
    for (const entry of entries) {
      const ours = !this.sessionId || entry.session_id === this.sessionId;
      const known = messages.get(entry.id);
      if (!entry.continues) {
        if (ours && entry.seq > lastSeq) {
          hasLater ||= !this.following && messages.size >= MAX_MESSAGES;
          if (!hasLater) {
            messages.set(entry.id, { ...entry, through: entry.seq });
          }
        }
      } else if (!known) {
        inherited ||= ours && entry.kind === 'user' && !entry.status;
      } else if (!ours && entry.session_id) {
        messages.delete(entry.id);
      } else if (entry.seq > known.through) {
        messages.set(entry.id, continued(known, entry));
      }
    }
    this.#showEnd([...messages.values()], hasLater);
    // A queued message can pass to another session, whose stream then lacks its first entry.
    if (inherited) {
      this.showLatest();
    } else if (entries.some(({ kind }) => kind === 'user')) {
      this.refreshDeliveries();
    }
  }
}
