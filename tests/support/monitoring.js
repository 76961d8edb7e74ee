// Reading /metrics, and replicas that have a port of their own for it.
import assert from 'node:assert/strict';
import path from 'node:path';

import { Api } from './api.js';
import { program, temporaryFolder } from './paths.js';
import { freePorts } from './ports.js';
import { Program } from './processes.js';
import { SERVICES } from './stack.js';
import { matches, waitFor } from './wait.js';

export const EXTRA_SLOTS = 3;

/** Each sample of Prometheus's text format, as its labels with `name` and `value`. */
export function parseMetrics(text) {
  return [...text.matchAll(/^(\w+)\{(.*)\} (\S+)$/gm)].map(([, name, labels, value]) => {
    const pairs = [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)];
    const named = Object.fromEntries(pairs.map(([, label, content]) => [label, content]));
    return { ...named, name, value: Number(value) };
  });
}

export async function scrape(api) {
  const reply = await api.fetch('GET', '/metrics');
  assert.equal(reply.status, 200, reply.text);
  return parseMetrics(reply.text);
}

/** Waits until a sample matches the pattern, and returns it. */
export function waitForSample(api, pattern) {
  const probe = async () => (await scrape(api)).find((sample) => matches(sample, pattern));
  const explain = async () => (await scrape(api)).filter(({ name }) => name === pattern.name);
  return waitFor(`a sample of ${pattern.name}`, probe, { explain });
}

/** Runs a statement that takes a lock, and returns the function that gives it back. */
export async function holdLock(t, stack, statement) {
  const holder = new Program('psql', ['--no-psqlrc', stack.databaseUrl], { env: stack.env });
  t.after(() => holder.signal('SIGKILL'));
  holder.write(`BEGIN; ${statement}; SELECT 'held';\n`);
  await holder.waitForOutput(/held/);
  return () => holder.write('COMMIT;\n');
}

/** One more replica of a service beside a stack, named `extra`. `port` is its --metrics-listen. */
export async function startExtraReplica(stack, service, settings = {}) {
  const first = await freePorts(2);
  const flags = {
    instance: 'extra',
    'metrics-listen': `127.0.0.1:${first}`,
    'bus-dir': path.join(stack.dataDir, 'private', 'bus'),
    ...(service === 'launcher'
      ? { 'launcher-dir': temporaryFolder('launcher'), 'launcher-slots': EXTRA_SLOTS }
      : { 'database-url': stack.databaseUrl }),
    ...(service === 'gateway' && {
      listen: `127.0.0.1:${first + 1}`,
      'operator-token': stack.token,
    }),
    ...(service === 'workflow-engine' && {
      'github-api-url': stack.settings.github_api_url ?? stack.env.SLIPWAY_GITHUB_API_URL,
      'github-token': stack.settings.github_token ?? '',
    }),
    ...settings,
  };
  const args = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
  const running = new Program(program(`slipway-${service}`), args, { env: stack.env, input: '' });
  await running.waitForOutput(/serving metrics/);
  const port = new Api(`http://127.0.0.1:${first}`);
  const stop = async () => {
    running.signal('SIGINT');
    const { status, output } = await running.finished();
    assert.equal(status, 0, output);
  };
  return { service, port, stop };
}

/** One of each service, once they are all ready. */
export async function startExtraReplicas(stack) {
  const replicas = await Promise.all(SERVICES.map((service) => startExtraReplica(stack, service)));
  for (const { service, port } of replicas) {
    const isReady = async () => (await port.fetch('GET', '/readyz')).status === 200;
    await waitFor(`the extra ${service} to be ready`, isReady);
  }
  return replicas;
}

/** The launcher first, so that an engine is there to hear it leave. */
export async function stopExtraReplicas(replicas) {
  const isLauncher = ({ service }) => service === 'launcher';
  await replicas.find(isLauncher).stop();
  await Promise.all(replicas.filter((one) => !isLauncher(one)).map((one) => one.stop()));
}
