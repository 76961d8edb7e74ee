import { describePattern, matches, waitFor } from './wait.js';

/** Collects server-sent events, each as {event, id, data, arrivedMs}, with its data parsed as JSON. */
export class EventStream {
  events = [];
  ended = false;
  #response;
  #pending = '';

  constructor(response) {
    this.#response = response;
    this.headers = response.headers;
    response.setEncoding('utf8').on('data', (text) => this.#receive(text));
    response.on('close', () => {
      this.ended = true;
    });
    // A broken connection shows as `ended`.
    response.on('error', () => {});
    response.socket.setTimeout(0).unref();
  }

  #receive(text) {
    const arrivedMs = performance.timeOrigin + performance.now();
    const blocks = (this.#pending + text).split('\n\n');
    this.#pending = blocks.pop();
    for (const block of blocks) {
      const values = (field) =>
        block
          .split('\n')
          .filter((line) => line.startsWith(`${field}:`))
          .map((line) => line.slice(field.length + 1).trimStart());
      if (values('data').length > 0) {
        const data = JSON.parse(values('data').join('\n'));
        this.events.push({
          event: values('event')[0] ?? 'message',
          id: values('id')[0],
          data,
          arrivedMs,
        });
      }
    }
  }

  /** Waits for an event that matches a pattern, past ones included, and returns it. */
  waitFor(pattern, options) {
    const probe = () => this.events.find((event) => matches(event, pattern));
    const explain = () => this.events;
    return waitFor(`an event like ${describePattern(pattern)}`, probe, { explain, ...options });
  }

  close() {
    this.#response.destroy();
  }
}
