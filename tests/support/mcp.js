import assert from 'node:assert/strict';

export const STATELESS_VERSION = '2026-07-28';

/** The `_meta` of a request in the stateless style. */
export function statelessMeta(version = STATELESS_VERSION) {
  return {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
}

/** A bare MCP client with the gateway and the token of an Api. */
export class Mcp {
  constructor(api, { stateless = false } = {}) {
    Object.assign(this, { api, stateless });
  }

  /** Returns the HTTP reply to one request. A header that is undefined is left out. */
  send(method, params = {}, headers = {}) {
    const usual = this.stateless && {
      'mcp-protocol-version': STATELESS_VERSION,
      'mcp-method': method,
      'mcp-name': params.name,
    };
    const given = Object.entries({ ...usual, ...headers }).filter(([, value]) => value);
    const _meta = this.stateless ? statelessMeta() : undefined;
    const message = { jsonrpc: '2.0', id: 1, method, params: { _meta, ...params } };
    return this.api.fetch('POST', '/mcp', message, Object.fromEntries(given));
  }

  async result(method, params) {
    const reply = await this.send(method, params);
    assert.ok(reply.body?.result, `${method} gave ${reply.status} ${reply.text}`);
    return reply.body.result;
  }

  async toolNames() {
    return (await this.result('tools/list')).tools.map((tool) => tool.name).sort();
  }

  /** Calls a tool, which must succeed, and returns its structured content. */
  async call(name, args) {
    const result = await this.result('tools/call', { name, arguments: args });
    assert.ok(!result.isError, `${name} gave ${result.content[0].text}`);
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  }

  /** Calls a tool, which must be refused, and returns the problem. */
  async refusal(name, args) {
    const result = await this.result('tools/call', { name, arguments: args });
    assert.equal(result.isError, true, `${name} gave ${result.content[0].text}`);
    return JSON.parse(result.content[0].text);
  }
}
