import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

import { STATELESS_VERSION, run, temporaryFolder, useStack } from '../support/index.js';
import { PACKAGES_DIR } from './setting.js';

const SCENARIOS = {
  '2025-11-25': ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection'],
  [STATELESS_VERSION]: [
    'tools-list',
    'dns-rebinding-protection',
    'http-header-validation',
    'server-stateless',
    'caching',
  ],
};
const MISSES = fileURLToPath(new URL('mcp-conformance-misses.yml', import.meta.url));

const stack = await useStack();
const authorization = `Bearer ${(await stack.api.asRole('member')).token}`;

// The suite cannot send a token, so this adds one and changes nothing else.
const proxy = http.createServer((request, response) => {
  const headers = { ...request.headers, authorization };
  const options = { method: request.method, path: request.url, headers, agent: false };
  const onward = http.request(stack.url, options, (reply) => {
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  request.pipe(onward);
});
await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');

for (const [version, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`the conformance scenario ${scenario} passes for ${version}`, async () => {
      const args = ['server', '--url', `http://127.0.0.1:${proxy.address().port}/mcp`];
      args.push('--spec-version', version, '--scenario', scenario, '--expected-failures', MISSES);

      const suite = path.join(PACKAGES_DIR, '.bin/conformance');
      const result = await run(suite, args, { cwd: temporaryFolder() });

      assert.equal(result.status, 0, result.output);
      assert.match(result.output, /Passed: [1-9]/);
    });
  }
}

test('the official client negotiates the stateless revision, and creates a task', async (t) => {
  const agent = await stack.addAgent();
  const client = new Client(
    { name: 'test', version: '0' },
    { versionNegotiation: { mode: 'auto' } },
  );
  const options = { requestInit: { headers: { authorization } } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', stack.url), options));
  t.after(() => client.close());
  await client.listTools();

  const { structuredContent: task } = await client.callTool({
    name: 'create_task',
    arguments: { prompt: 'hello', agent_profile_id: agent.id },
  });

  assert.equal(client.getNegotiatedProtocolVersion(), STATELESS_VERSION);
  await stack.api.waitForMessage(task.id, { kind: 'agent', text: 'You said: hello' });
});
