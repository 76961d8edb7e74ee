import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { loopbackCertificate } from '../support/certificates.js';
import {
  PROJECT_DIR,
  Program,
  freePorts,
  run,
  startStack,
  temporaryFolder,
  waitFor,
} from '../support/index.js';

const read = (name) => fs.readFileSync(path.join(PROJECT_DIR, 'deploy/proxy', name), 'utf8');

/** nginx with the shipped configuration, of which only the ports and paths are changed. */
async function startProxy(t, stack, certificate) {
  const [folder, port] = [temporaryFolder('nginx'), await freePorts()];
  const site = read('tls.conf')
    .replace(':7400', `:${stack.port}`)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('/etc/slipway/tls/certificate.pem', certificate.file)
    .replace('/etc/slipway/tls/key.pem', certificate.keyFile);
  const kinds = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const paths = kinds.map((kind) => `${kind}_temp_path ${kind};`).join(' ');
  const main = `daemon off; master_process off; pid pid; events {} http { access_log off; ${paths} ${site} }`;
  fs.writeFileSync(path.join(folder, 'nginx.conf'), main);
  fs.writeFileSync(path.join(folder, 'forward.conf'), read('forward.conf'));
  const proxy = new Program('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  t.after(() => proxy.signal('SIGTERM'));
  return { proxy, url: `https://127.0.0.1:${port}` };
}

test("behind the TLS proxy, an agent's words stream while its turn runs, and the CLI works", async (t) => {
  const stack = await startStack(t);
  const certificate = loopbackCertificate();
  const { proxy, url } = await startProxy(t, stack, certificate);
  const curl = ['--silent', '--fail', '--noproxy', '*', '--cacert', certificate.file];
  const isUp = async () => (await run('curl', [...curl, `${url}/healthz`])).status === 0;
  await waitFor('nginx to start', isUp, { explain: () => proxy.output });
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@wait first\n@say halfway\n@wait');

  const streams = ['--http1.1', '--http2'].map((version) => {
    const request = [
      '-H',
      `Authorization: Bearer ${stack.token}`,
      `${url}/api/v1/events?task_id=${task.id}`,
    ];
    return new Program('curl', [...curl, version, '--no-buffer', ...request]);
  });
  t.after(() => streams.forEach((stream) => stream.signal('SIGTERM')));
  await Promise.all(streams.map((stream) => stream.waitForOutput(/^data:/m)));
  agent.release('first');
  await Promise.all(streams.map((stream) => stream.waitForOutput(/"text":"halfway/)));

  const env = { SLIPWAY_URL: url, SLIPWAY_TOKEN: stack.token };
  assert.notEqual((await stack.cli(['task', 'list'], { env })).status, 0);
  env.SSL_CERT_FILE = certificate.file;
  assert.equal((await stack.cliJson(['task', 'show', task.id], { env })).state, 'running');
});
