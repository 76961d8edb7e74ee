// Slipway again, with each launch asked for through the MCP tool.
import { STATELESS_VERSION, statelessMeta } from '../../support/mcp.js';
import * as slipway from './slipway.js';

export async function start(agent, concurrency) {
  const system = await slipway.start(agent, concurrency);
  const { port, headers } = system.endpoint;
  const method = 'tools/call';
  const name = 'create_task';
  const endpoint = {
    port,
    path: '/mcp',
    headers: {
      ...headers,
      'mcp-protocol-version': STATELESS_VERSION,
      'mcp-method': method,
      'mcp-name': name,
    },
    body(prompt) {
      const params = { name, arguments: { prompt }, _meta: statelessMeta() };
      return { jsonrpc: '2.0', id: 1, method, params };
    },
  };
  return { ...system, endpoint };
}
