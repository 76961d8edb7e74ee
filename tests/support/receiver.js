import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

import { describePattern, matches, waitFor } from './wait.js';

/** A webhook's receiver on loopback. */
export class Receiver {
  /** Each request so far, as {url, headers, text, body, id, time, open}. */
  requests = [];
  /** Answers a request, or leaves it hanging. It may be replaced at any time. */
  answer;
  #server = http.createServer((request, response) => this.#take(request, response));

  static async start(answer = Receiver.status(204)) {
    const receiver = Object.assign(new Receiver(), { answer });
    receiver.#server.on('connection', (socket) => socket.unref());
    await once(receiver.#server.listen(0, '127.0.0.1').unref(), 'listening');
    receiver.url = `http://127.0.0.1:${receiver.#server.address().port}/hook`;
    return receiver;
  }

  static status(status, headers) {
    return (response) => response.writeHead(status, headers).end();
  }

  static hang() {}

  async #take(request, response) {
    const { url, headers } = request;
    const entry = { url, headers, id: headers['webhook-id'], time: Date.now(), open: true };
    response.on('close', () => (entry.open = false));
    entry.text = await text(request).catch(() => 'null');
    entry.body = JSON.parse(entry.text);
    this.requests.push(entry);
    this.answer(response, entry);
  }

  /** Waits until `count` requests have a body that matches a pattern, and returns the last. */
  waitFor(pattern, count = 1) {
    const probe = () => this.requests.filter(({ body }) => matches(body, pattern))[count - 1];
    const explain = () => this.requests.map((request) => request.text);
    return waitFor(`${count} webhooks like ${describePattern(pattern)}`, probe, { explain });
  }
}
