// Server-sent events over fetch, since EventSource cannot send a token.
import { Store } from '../state/store';
import { type Request, problemOf, send } from './client';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
/** The gateway writes at least every 15 s. */
const SILENCE_MS = 40_000;

/** How many streams have lost their connection. */
export const brokenStreams = new Store(0);

/** `data` is JSON, left to the handler so that it can skip what it does not need. */
type Handler = (event: string, data: string) => void;

async function readEvents(response: Response, onBytes: () => void, handle: Handler) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = '';
  for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
    onBytes();
    const blocks = (unread + piece.value).split('\n\n');
    unread = blocks.pop() ?? '';
    for (const block of blocks) {
      const field = (name: string) =>
        block
          .split('\n')
          .find((line) => line.startsWith(name))
          ?.slice(name.length);
      const data = field('data: ');
      if (data) {
        handle(field('event: ') ?? 'message', data);
      }
    }
  }
}

/**
 * Follows a stream until the returned function is called, and reconnects with a fresh `request()`.
 * A hidden tab lets go of it, because browsers allow only six connections to a host.
 */
export function watch(request: () => Request<'watch_events'>, handle: Handler): () => void {
  let attempt: AbortController | undefined;
  let timer = 0;
  let retryMs = FIRST_RETRY_MS;
  let broken = false;

  function setBroken(value: boolean) {
    brokenStreams.set(brokenStreams.value + Number(value) - Number(broken));
    broken = value;
  }

  function disconnect() {
    clearTimeout(timer);
    attempt?.abort();
  }

  function connectAfter(delayMs: number) {
    clearTimeout(timer);
    timer = setTimeout(() => void connect(), delayMs);
  }

  async function connect() {
    disconnect();
    if (document.hidden) {
      return;
    }
    const { signal } = (attempt = new AbortController());
    const onBytes = () => {
      retryMs = FIRST_RETRY_MS;
      connectAfter(SILENCE_MS);
    };
    try {
      connectAfter(SILENCE_MS);
      const response = await send('watch_events', request(), { signal });
      setBroken(false);
      await readEvents(response, onBytes, handle);
    } catch (error) {
      if (problemOf(error).status === 404) {
        handle('deleted', '{}');
      }
    }
    if (!signal.aborted) {
      setBroken(true);
      connectAfter(retryMs * (1 + Math.random() / 2));
      retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
    }
  }

  const listening = new AbortController();
  for (const event of ['visibilitychange', 'online']) {
    addEventListener(event, () => void connect(), { signal: listening.signal });
  }
  void connect();
  return () => {
    listening.abort();
    disconnect();
    setBroken(false);
  };
}
