// Run by tests/deploy/kubernetes. No kubelet joins, so the objects are admitted and nothing starts.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { loopbackCertificate } from '../support/certificates.js';
import { Program, temporaryFolder, waitFor } from '../support/index.js';
import { run } from '../support/processes.js';
import { LEAST, MOST, helm } from './chart.js';

assert.ok(process.env.SLIPWAY_TEST_ISOLATED, 'run this through tests/deploy/kubernetes');

const folder = temporaryFolder('kubernetes');
const token = randomBytes(16).toString('hex');
const certificate = loopbackCertificate();
const SERVER = 'https://127.0.0.1:6443';
const access = [
  `--kube-apiserver=${SERVER}`,
  `--kube-ca-file=${certificate.file}`,
  `--kube-token=${token}`,
];

function ask(route, ...flags) {
  const headers = [`Authorization: Bearer ${token}`, 'Content-Type: application/merge-patch+json'];
  const usual = ['--fail', '--silent', '--noproxy', '*', '--cacert', certificate.file];
  return run('curl', [
    ...usual,
    ...headers.flatMap((one) => ['-H', one]),
    ...flags,
    SERVER + route,
  ]);
}

async function startApiServer() {
  fs.writeFileSync(path.join(folder, 'tokens'), `${token},admin,admin,system:masters\n`);
  const store = new Program('etcd', [`--data-dir=${folder}/etcd`, '--unsafe-no-fsync']);
  const flags = {
    'etcd-servers': 'http://127.0.0.1:2379',
    'bind-address': '127.0.0.1',
    'advertise-address': '192.0.2.1',
    'cert-dir': folder,
    'tls-cert-file': certificate.file,
    'tls-private-key-file': certificate.keyFile,
    'token-auth-file': `${folder}/tokens`,
    'service-account-issuer': SERVER,
    'service-account-key-file': certificate.file,
    'service-account-signing-key-file': certificate.keyFile,
    'service-cluster-ip-range': '10.96.0.0/24',
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const server = new Program('kube-apiserver', args);
  const isReady = async () => (await ask('/api/v1/namespaces/default')).status === 0;
  await waitFor('the API server', isReady, { explain: () => server.output });
  return [server, store];
}

test('an API server admits the chart and its upgrade, under the restricted pod security standard', async (t) => {
  const programs = await startApiServer();
  t.after(() => programs.forEach((program) => program.signal('SIGKILL')));
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  const patch = JSON.stringify({ metadata: { labels } });
  assert.equal((await ask('/api/v1/namespaces/default', '-X', 'PATCH', '--data', patch)).status, 0);

  for (const values of [LEAST, MOST]) {
    const result = await helm(['upgrade', '--install', ...access, 'slipway'], values);
    assert.deepEqual([result.status, result.stderr], [0, '']);
  }
  const sets = JSON.parse((await ask('/apis/apps/v1/namespaces/default/statefulsets')).stdout);
  assert.equal(sets.items.length, 2);
});
