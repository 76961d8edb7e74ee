// One running instance of a given size, and the stopwatches for its routes, tools and commands.
import assert from 'node:assert/strict';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

import { Mcp } from '../../support/mcp.js';
import { Stack } from '../../support/stack.js';

const PATIENCE_MS = 120_000;

let namesGiven = 0;

/** Unlike those of `uniqueName`, it is not taken in a data folder that an earlier run kept. */
export function newName(prefix) {
  namesGiven += 1;
  return `${prefix}-${process.pid}-${namesGiven}`;
}

export class Instance {
  /** The times of each thing measured, in milliseconds, by its title. */
  timesMs = new Map();
  /** The operations, tools and commands that have been timed, each as "SURFACE NAME". */
  covered = new Set();
  #connections = new http.Agent({ keepAlive: true });
  #routes = new Map();

  constructor(size, options) {
    this.size = size;
    this.stack = new Stack(options);
  }

  async start() {
    this.api = (await this.stack.start()).api;
    const { paths } = (await this.api.fetch('GET', '/openapi.json')).body;
    for (const [path, methods] of Object.entries(paths)) {
      for (const [method, { operationId }] of Object.entries(methods)) {
        this.#routes.set(operationId, { method: method.toUpperCase(), path });
      }
    }
    this.operations = [...this.#routes.keys()];
    this.tools = await new Mcp(this.api).toolNames();
  }

  close() {
    this.#connections.destroy();
    return this.stack.close();
  }

  record(surface, name, variant, ms) {
    const title = `${surface} ${name}${variant ? `: ${variant}` : ''}`;
    if (!this.timesMs.has(title)) {
      this.timesMs.set(title, []);
    }
    this.timesMs.get(title).push(ms);
    this.covered.add(`${surface} ${name}`);
  }

  /** The time runs until the answer's last byte, on a connection that is already open. */
  async exchange(method, path, body) {
    const payload = typeof body === 'object' ? JSON.stringify(body) : body;
    const headers = {
      authorization: `Bearer ${this.stack.token}`,
      ...(payload && { 'content-type': 'application/json' }),
    };
    const options = { method, path, headers, agent: this.#connections };
    const beganMs = performance.now();
    const response = await new Promise((resolve, reject) => {
      http.request(this.stack.url, options, resolve).on('error', reject).end(payload);
    });
    const bytes = await buffer(response);
    const ms = performance.now() - beganMs;
    assert.ok(response.statusCode < 300, `${method} ${path} gave ${bytes.subarray(0, 500)}`);
    const isJson = /json/.test(response.headers['content-type']);
    return { ms, result: isJson ? JSON.parse(bytes) : String(bytes) };
  }

  #send(operation, { file, ...fields }) {
    const { method, path } = this.#routes.get(operation);
    const rest = { ...fields };
    const filled = path.replace(/^(\/api\/v1)?/, '/api/v1').replace(/{(\w+)}/g, (_, name) => {
      delete rest[name];
      return fields[name];
    });
    return method === 'GET' || method === 'DELETE'
      ? this.exchange(method, `${filled}?${new URLSearchParams(rest)}`)
      : this.exchange(method, filled, file ?? rest);
  }

  /** Times an operation of the REST API, and gives its result. */
  rest = async (operation, fields = {}, variant = '') => {
    const { ms, result } = await this.#send(operation, fields);
    this.record('route', operation, variant, ms);
    return result;
  };

  /** The same through MCP. An operation that is no tool goes through REST, and is not timed. */
  mcp = async (operation, fields = {}, variant = '') => {
    if (!this.tools.includes(operation)) {
      return (await this.#send(operation, fields)).result;
    }
    const { description, ...others } = fields;
    const args = description ? { prompt: description, start_agent: false, ...others } : fields;
    const params = { name: operation, arguments: args };
    const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
    const { ms, result: reply } = await this.exchange('POST', '/mcp', message);
    assert.ok(reply.result && !reply.result.isError, `${operation} gave ${JSON.stringify(reply)}`);
    this.record('tool', operation, variant, ms);
    return reply.result.structuredContent;
  };

  /** Times a command from its start to its end, and gives what it printed. */
  cli = async (command, args = [], { variant = '', ...options } = {}) => {
    const beganMs = performance.now();
    const all = [...command.split(' '), ...args];
    const ended = await this.stack.cli(all, { timeoutMs: PATIENCE_MS, ...options });
    this.record('command', command, variant, performance.now() - beganMs);
    assert.equal(ended.status, 0, `slipway ${command} gave ${ended.stderr}`);
    return ended.stdout;
  };

  /** Waits, without timing anything, until a task matches a pattern. */
  reaches({ id }, pattern) {
    return this.api.waitForTask(id, pattern, { timeoutMs: PATIENCE_MS });
  }

  /** Launches a task, and waits until its turn has ended or it matches another pattern. */
  async launch(agent, description, fields = {}, pattern = { waiting_for: 'input' }) {
    return this.reaches(await this.stack.launch(agent, description, fields), pattern);
  }
}
