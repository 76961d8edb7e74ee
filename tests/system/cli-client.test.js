// The CLI against a stand-in gateway, for what a real one cannot be made to do on cue.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';

import { freePorts, program, run, temporaryFolder } from '../support/index.js';

const TASK_ID = '019b0000-0000-7000-8000-00000000abcd';
const home = temporaryFolder('home');

function slipway(args, env = {}) {
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env } };
  return run(program('slipway'), args, options);
}

/** `answer` returns the JSON to send, or nothing if it has dealt with the response itself. */
async function standIn(t, answer) {
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    let text = '';
    for await (const piece of incoming) {
      text += piece;
    }
    const url = new URL(incoming.url, 'http://gateway');
    const request = {
      route: `${incoming.method} ${url.pathname.replace('/api/v1', '')}`,
      query: Object.fromEntries(url.searchParams),
      body: text && JSON.parse(text),
    };
    requests.push(request);
    const result = answer(request, response);
    if (result) {
      response.end(JSON.stringify(result));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const env = { SLIPWAY_URL: `http://127.0.0.1:${server.address().port}`, SLIPWAY_TOKEN: 'secret' };
  return { requests, env };
}

test('help needs no instance, and a near miss gets a suggestion', async () => {
  assert.match((await slipway([])).stdout, /^ +run +Give an agent a prompt/m);
  assert.match((await slipway(['task', '--help'])).stdout, /^ +permit /m);
  assert.match((await slipway(['help', 'task', 'move'])).stdout, /slipway task move TASK STEP/);
  assert.match((await slipway(['--version'])).stdout, /^slipway \d/);

  const mistyped = await slipway(['task', 'lsit']);
  assert.equal(mistyped.status, 2);
  assert.match(mistyped.stderr, /Did you mean `slipway task list`/);
  assert.match((await slipway(['token', 'rm'])).stderr, /Did you mean `slipway token revoke`/);
});

test('with no instance running, it says how to start one', async () => {
  const result = await slipway(['run', 'hello']);
  assert.equal(result.status, 1);
  assert.match(result.stderr, /slipway up/);
  assert.equal(JSON.parse((await slipway(['--json', 'task', 'list'])).stdout).code, 'not_running');
});

test("a dead instance's token is not sent to whoever has its port now", async (t) => {
  const { requests, env } = await standIn(t, () => ({}));
  const folder = temporaryFolder('data');
  for (const [name, text] of Object.entries({ url: env.SLIPWAY_URL, token: 'secret', lock: '' })) {
    fs.writeFileSync(path.join(folder, name), text);
  }

  const result = await slipway(['task', 'list', '--data-dir', folder]);

  assert.match(result.stderr, /not running/);
  assert.deepEqual(requests, []);
});

test('a loopback instance is reached without the proxy', async (t) => {
  const proxy = await standIn(t, () => ({}));
  const gateway = await standIn(t, () => ({}));
  await slipway(['task', 'list'], { ...gateway.env, http_proxy: proxy.env.SLIPWAY_URL });
  assert.equal(gateway.requests.length, 1);
  assert.deepEqual(proxy.requests, []);
});

test('an address that nothing listens on is named', async () => {
  const url = `http://127.0.0.1:${await freePorts()}`;
  const result = await slipway(['task', 'list'], { SLIPWAY_URL: url, SLIPWAY_TOKEN: 'secret' });
  assert.equal(result.status, 1);
  assert.ok(result.stderr.includes(`could not reach Slipway at ${url}`));
});

test('only the given fields are sent, and a name stays one part of the path', async (t) => {
  const { requests, env } = await standIn(t, () => ({}));
  await slipway(['agent', 'update', 'a/b?c', '--idle-timeout-s', '0', '--model', ''], env);
  assert.equal(requests[0].route, 'PATCH /agent-profiles/a%2Fb%3Fc');
  assert.deepEqual(requests[0].body, { idle_timeout_s: 0, model: '' });
});

test('a list follows its cursors, and its columns allow for wide characters', async (t) => {
  const { env } = await standIn(t, ({ query }) =>
    query.cursor
      ? { repositories: [{ name: 'abcdef', url: '/b\x1b[2J' }] }
      : { repositories: [{ name: '日本語', url: '/a' }], next_cursor: 'more' },
  );

  const [, first, second] = (await slipway(['repo', 'list'], env)).stdout.split('\n');
  assert.match(first, /^日本語 {2}-/);
  assert.match(second, /^abcdef {2}-.*\/b\uFFFD\[2J$/);

  const json = JSON.parse((await slipway(['repo', 'list', '--json'], env)).stdout);
  assert.equal(json.repositories.length, 2);
  assert.equal(json.next_cursor, undefined);
});

test('a short id that fits two tasks is refused', async (t) => {
  const tasks = [{ id: TASK_ID }, { id: TASK_ID.replace('019b', '019c') }];
  const { requests, env } = await standIn(t, () => ({ tasks }));
  const result = await slipway(['task', 'delete', 'abcd', '--json'], env);
  assert.equal(JSON.parse(result.stdout).code, 'ambiguous_id');
  assert.ok(requests.every(({ route }) => route === 'GET /tasks'));
});

test('a run survives a lost reply and a broken stream, and repeats nothing', async (t) => {
  const event = (name, data) => `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
  const entry = (seq, text) => event('message', { id: 'm', kind: 'agent', seq, text });
  const rested = (revision) =>
    event('task', { id: TASK_ID, revision, state: 'waiting', waiting_for: 'input' });
  const creations = [];
  const { env } = await standIn(t, ({ route, query, body }, response) => {
    if (route === 'POST /tasks' && creations.push(body) === 1) {
      response.destroy();
    } else if (route === 'GET /events' && !query.after) {
      response.end(rested(1) + entry(1, 'one ') + entry(2, 'two ').slice(0, 30));
    } else if (route === 'GET /events') {
      response.write((query.after === '1' ? entry(2, 'two') : '') + rested(3));
    } else {
      return {
        'GET /workspaces': { workspaces: [{ name: 'default', default_agent_profile_id: 'p' }] },
        'GET /agent-profiles': { agent_profiles: [{ id: 'p', name: 'agent' }] },
        'POST /tasks': { id: TASK_ID, revision: 2, state: 'starting' },
      }[route];
    }
    return undefined;
  });

  const result = await slipway(['run', 'count', '--no-repo'], env);

  assert.equal(result.status, 0, result.output);
  assert.equal(result.stdout, 'one two\n');
  assert.ok(creations[0].external_id);
  assert.deepEqual(creations, [creations[0], creations[0]]);
});
