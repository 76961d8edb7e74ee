// Calls a tool of the MCP server that the session was handed.
import { spawnSync } from 'node:child_process';

let server;

export function takeServers(servers) {
  server = servers?.[0] ?? server;
}

function asObject(pairs) {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

/** Resolves to the JSON-RPC reply. */
export async function callTool(name, args) {
  const params = { name, arguments: args };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  if (server.type === 'http') {
    const headers = asObject(server.headers);
    return (await fetch(server.url, { method: 'POST', headers, body })).json();
  }
  const options = { input: `${body}\n`, env: asObject(server.env), encoding: 'utf8' };
  return JSON.parse(spawnSync(server.command, server.args, options).stdout);
}
