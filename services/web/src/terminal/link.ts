// Carries bytes between a terminal on the screen and the session's program.
import type { Problem } from '@schema';
import type { Terminal } from '@xterm/xterm';

import { call, problemOf } from '../api/client';
import { Store } from '../state/store';

const RETRY_MS = 1000;
const MAX_PIECE_BYTES = 32 * 1024;

function decode(base64: string): Uint8Array {
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

export class TerminalLink extends Store<{ live?: boolean; problem?: Problem }> {
  readonly #closing = new AbortController();
  #reading?: AbortController;
  #unsent: number[] = [];
  #size?: { columns: number; rows: number };
  #sending = false;
  #replaying = false;

  constructor(readonly target: { task_id: string; session_id: string }) {
    super({});
  }

  close(): void {
    this.#closing.abort();
    this.#reading?.abort();
  }

  /**
   * Shows the program's output until the link is closed. A hidden tab lets go of its read, because
   * browsers allow only six connections to a host.
   */
  async show(terminal: Terminal): Promise<void> {
    const closing = this.#closing.signal;
    addEventListener('visibilitychange', () => this.#reading?.abort(), { signal: closing });
    let after: number | undefined;
    while (!closing.aborted) {
      const { signal } = (this.#reading = new AbortController());
      if (document.hidden) {
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
        continue;
      }
      try {
        const output = await call('read_terminal', { ...this.target, after }, signal);
        // The terminal answers questions in the output, and old ones must not be answered again.
        this.#replaying = after === undefined;
        if (output.skipped) {
          terminal.reset();
        }
        await new Promise<void>((resolve) => terminal.write(decode(output.data ?? ''), resolve));
        this.#replaying = false;
        after = output.next_after;
        this.set({ live: output.live });
        if (!output.live && !output.data) {
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      } catch (error) {
        if (!signal.aborted) {
          this.set({ live: false, problem: problemOf(error) });
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    }
  }

  type(text: string): void {
    if (this.value.live && !this.#replaying) {
      this.#unsent = [...this.#unsent, ...new TextEncoder().encode(text)];
      void this.#send();
    }
  }

  resize(columns: number, rows: number): void {
    if (this.value.live) {
      this.#size = { columns, rows };
      void this.#send();
    }
  }

  /** One request at a time, so that keys arrive in order. */
  async #send() {
    if (this.#sending) {
      return;
    }
    this.#sending = true;
    try {
      while (this.#unsent.length > 0 || this.#size) {
        const data = btoa(String.fromCharCode(...this.#unsent.splice(0, MAX_PIECE_BYTES)));
        const size = this.#size;
        this.#size = undefined;
        await call('write_terminal', { ...this.target, ...size, data });
      }
    } catch (error) {
      // The rest of a line whose start was lost could mean something else.
      this.#unsent = [];
      this.set({ ...this.value, problem: problemOf(error) });
    }
    this.#sending = false;
  }
}
