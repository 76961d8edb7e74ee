import assert from 'node:assert/strict';
import http from 'node:http';

import { EventStream } from './event-stream.js';
import { uniqueName } from './paths.js';
import { PATIENCE_MS, describePattern, matches, waitFor } from './wait.js';

/** Asserts that a reply of `request` is a problem with these fields, such as status, code, field. */
export function assertProblem(reply, pattern) {
  const seen = `${reply.status} ${reply.text}`;
  assert.match(reply.headers['content-type'] ?? '', /^application\/problem\+json/, seen);
  assert.equal(reply.body.status, reply.status, seen);
  assert.ok(matches(reply.body, pattern), `expected ${describePattern(pattern)}, got ${seen}`);
}

function isSettled(task) {
  return !['queued', 'starting', 'running'].includes(task.state);
}

/** A client of one gateway, with one token. */
export class Api {
  constructor(url, token) {
    this.url = url;
    this.token = token;
  }

  /** The same gateway with another token, or with none. */
  as(token) {
    return new Api(this.url, token);
  }

  /** A client with a new token of this role. */
  async asRole(role, workspace) {
    const body = { name: uniqueName(role), role, workspace_id: workspace };
    return this.as((await this.post('/tokens', body)).token);
  }

  #open(method, path, body, headers) {
    const isRaw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body);
    const payload = isRaw ? body : JSON.stringify(body);
    const allHeaders = {
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      ...(payload !== undefined && { 'content-type': 'application/json' }),
      ...headers,
    };
    // A connection of its own, so that no request meets a socket of a gateway that was killed.
    const options = { method, path, headers: allHeaders, agent: false, timeout: PATIENCE_MS };
    return new Promise((resolve, reject) => {
      const request = http.request(this.url, options, resolve);
      request.on('timeout', () => request.destroy(new Error(`${method} ${path} timed out`)));
      request.on('error', reject).end(payload);
    });
  }

  /** Like `request`, for a path outside /api/v1. */
  async fetch(method, path, body, headers) {
    const response = await this.#open(method, path, body, headers);
    let text = '';
    for await (const piece of response.setEncoding('utf8')) {
      text += piece;
    }
    const isJson = text !== '' && /json/.test(response.headers['content-type'] ?? '');
    const parsed = isJson ? JSON.parse(text) : undefined;
    return { status: response.statusCode, headers: response.headers, text, body: parsed };
  }

  /** Returns {status, headers, text, body} for any status. A string or Buffer is sent as it is. */
  request(method, path, body, headers) {
    return this.fetch(method, `/api/v1${path}`, body, headers);
  }

  async #succeed(method, path, body) {
    const reply = await this.request(method, path, body);
    assert.ok(reply.status < 300, `${method} ${path} gave ${reply.status} ${reply.text}`);
    return reply.body;
  }

  get(path) {
    return this.#succeed('GET', path);
  }

  post(path, body = {}) {
    return this.#succeed('POST', path, body);
  }

  patch(path, body) {
    return this.#succeed('PATCH', path, body);
  }

  delete(path) {
    return this.#succeed('DELETE', path);
  }

  /** Every page of a list, whose items are in `field`. */
  async list(path, field) {
    let page = await this.get(path);
    const items = [...page[field]];
    while (page.next_cursor) {
      const separator = path.includes('?') ? '&' : '?';
      page = await this.get(`${path}${separator}cursor=${encodeURIComponent(page.next_cursor)}`);
      items.push(...page[field]);
    }
    return items;
  }

  /** Opens the server-sent events. Close the stream when done. */
  async events(query = {}, headers = {}) {
    const search = String(new URLSearchParams(query));
    const path = `/api/v1/events${search && `?${search}`}`;
    const response = await this.#open('GET', path, undefined, headers);
    assert.equal(response.statusCode, 200, `GET ${path}`);
    return new EventStream(response);
  }

  /** A task's transcript, or its messages of one kind. */
  async messages(taskId, kind) {
    const messages = await this.list(`/tasks/${taskId}/messages`, 'messages');
    return messages.filter((message) => !kind || message.kind === kind);
  }

  history(taskId) {
    return this.list(`/tasks/${taskId}/history`, 'events');
  }

  /** Waits until the task matches a pattern, such as {state: 'failed'}, or a function. */
  waitForTask(taskId, pattern, options) {
    let task;
    const probe = async () => {
      task = await this.get(`/tasks/${taskId}`);
      return matches(task, pattern) && task;
    };
    const what = `a task to match ${describePattern(pattern)}`;
    return waitFor(what, probe, { explain: () => task, ...options });
  }

  /** Waits until the task is not queued, starting or running. */
  waitUntilSettled(taskId, options) {
    return this.waitForTask(taskId, isSettled, options);
  }

  /** Waits for a message that matches a pattern, and returns it. */
  waitForMessage(taskId, pattern, options) {
    const probe = async () => (await this.messages(taskId)).find((one) => matches(one, pattern));
    const explain = async () => [await this.get(`/tasks/${taskId}`), await this.messages(taskId)];
    return waitFor(`a message like ${describePattern(pattern)}`, probe, { explain, ...options });
  }
}
