import assert from 'node:assert/strict';
import { test } from 'node:test';

import { LEAST, MOST, helm, render } from './chart.js';
import { Site, volume } from './site.js';
import { connect, makeSecrets, reachesCredential, waitUntilReady } from './trial.js';

const selects = (selector, labels) =>
  Object.entries(selector).every(([name, value]) => labels[name] === value);

function filesOf({ secret }, stored) {
  const all = stored[secret?.secretName] ?? {};
  return secret?.items
    ? Object.fromEntries(secret.items.map((one) => [one.path, all[one.key]]))
    : all;
}

/** What a kubelet would make of a pod's template. */
function specOf(workload, machine, stored) {
  const { containers, securityContext, volumes } = workload.spec.template.spec;
  const [{ command, env, volumeMounts, workingDir }] = containers;
  const user = securityContext.runAsUser;
  const fields = { 'metadata.name': machine.hostname, 'status.podIP': machine.address };
  const valueOf = ({ value, valueFrom: { fieldRef, secretKeyRef } = {} }) =>
    value ?? (fieldRef ? fields[fieldRef.fieldPath] : stored[secretKeyRef.name][secretKeyRef.key]);
  const folderOf = ({ name }) =>
    volume({ owner: user, files: filesOf(volumes.find((one) => one.name === name) ?? {}, stored) });
  return {
    command,
    user,
    cwd: workingDir,
    env: Object.fromEntries(env.map((one) => [one.name, valueOf(one)])),
    mounts: Object.fromEntries(volumeMounts.map((one) => [one.mountPath, folderOf(one)])),
    readOnly: volumeMounts.filter((one) => one.readOnly).map((one) => one.mountPath),
  };
}

test('the chart passes its linter, with the fewest values and with the most', async () => {
  for (const values of [LEAST, MOST]) {
    const result = await helm(['lint', '--strict'], values);
    assert.equal(result.status, 0, result.output);
  }
});

test('the chart refuses a missing secret, a secret among its values, and a misspelling', async () => {
  const mistakes = [
    [{ secret: '' }, /secret/],
    [{ 'settings.SLIPWAY_OPERATOR_TOKEN': 'secret' }, /SLIPWAY_OPERATOR_TOKEN/],
    [{ 'gateway.replica': 3 }, /replica/],
    [{ 'ingress.host': 'slipway.invalid' }, /tlsSecret/],
  ];
  for (const [values, complaint] of mistakes) {
    await assert.rejects(render({ ...LEAST, ...values }), complaint);
  }
});

test('a restore label of digits stays the same label in later upgrades', async () => {
  // An upgrade with --reuse-values reads the label back from JSON.
  for (const flag of ['--set', '--set-json']) {
    const { stdout } = await helm(['template', flag, 'restored=203105040930'], LEAST);
    assert.match(stdout, /SLIPWAY_RESTORED, value: "203105040930"/);
  }
});

test("the chart's pods launch agents, and answer their probes", async (t) => {
  const objects = await render({ ...LEAST, credentialsSecret: 'credentials' });
  const ofKind = (...kinds) => objects.filter((object) => kinds.includes(object.kind));
  const { SLIPWAY_DATABASE_PASSWORD: password, ...secrets } = await makeSecrets();
  const stored = {
    secrets: {
      ...secrets,
      SLIPWAY_DATABASE_URL: `postgresql://slipway:${password}@database/slipway\n`,
    },
    credentials: { deploy: 'a-token' },
  };
  const site = new Site(t);
  await site.addNetwork('default');
  await site.startPostgres(site.add({ names: ['database'] }), { user: 'slipway', password });

  const pods = ofKind('Deployment', 'StatefulSet').flatMap((workload) => {
    const { labels } = workload.spec.template.metadata;
    const covering = ofKind('PodDisruptionBudget').filter(({ spec }) =>
      selects(spec.selector.matchLabels, labels),
    );
    assert.equal(covering.length, 1);
    const services = ofKind('Service').filter(({ spec }) => selects(spec.selector, labels));
    const names = [workload, ...services].map(({ metadata }) => metadata.name);
    return Array.from({ length: workload.spec.replicas }, () => [workload, site.add({ names })]);
  });
  await Promise.all(pods.map(([workload, pod]) => site.start(pod, specOf(workload, pod, stored))));

  for (const [workload, pod] of pods) {
    const [{ ports, livenessProbe, readinessProbe }] = workload.spec.template.spec.containers;
    for (const { httpGet } of [livenessProbe, readinessProbe]) {
      const { containerPort } = ports.find((port) => port.name === httpGet.port);
      await waitUntilReady(site, `http://${pod.address}:${containerPort}${httpGet.path}`);
    }
  }
  const gateway = site.machines.find((machine) => machine.names.includes('slipway'));
  const { api, launch } = await connect(site, `http://${gateway.address}:7400`, secrets);
  await launch();
  assert.ok(await reachesCredential(api));
});
