// The files in deploy/monitoring, under a real Prometheus that scrapes a running stack.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  Api,
  GitHub,
  PROJECT_DIR,
  Program,
  Repository,
  freePorts,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';
import {
  EXTRA_SLOTS,
  startExtraReplica,
  startExtraReplicas,
  stopExtraReplicas,
} from '../support/monitoring.js';
import { outputOf } from '../support/processes.js';

const SHIPPED = path.join(PROJECT_DIR, 'deploy/monitoring');
const read = (name) => fs.readFileSync(path.join(SHIPPED, name), 'utf8');
const PANELS = JSON.parse(read('dashboard.json')).panels.filter(({ targets }) => targets);
const ALERTS = [
  ...new Set([...read('alerts.yml').matchAll(/alert: (\w+)/g)].map(([, one]) => one)),
];

const github = await GitHub.start();
const stack = await useStack({ replicas: 2, settings: { ...github.settings, launcher_slots: 2 } });
const oncall = await stack.api.asRole('oncall');
const agent = await stack.addInstantAgent();
const missingAgent = await stack.api.post('/agent-profiles', { name: 'm', command: ['/no/agent'] });
const repository = await github.register(stack, Repository.origin());
const pullRequest = repository.add();
repository.intercept = (_, usual) => ({
  ...usual,
  headers: { 'x-ratelimit-limit': '5000', 'x-ratelimit-remaining': '4321' },
});

/** With a shipped configuration, changed only in its targets and intervals. */
async function startPrometheus(t, configuration, targets) {
  const folder = temporaryFolder('prometheus');
  const hosts = JSON.stringify(targets.map(({ url }) => new URL(url).host));
  const text = read(configuration).replace(/targets: .*/, `targets: ${hosts}`);
  fs.writeFileSync(path.join(folder, 'prometheus.yml'), text.replaceAll('15s', '500ms'));
  fs.writeFileSync(path.join(folder, 'alerts.yml'), read('alerts.yml'));
  fs.writeFileSync(path.join(folder, 'slipway-token'), `${oncall.token}\n`);
  const address = `127.0.0.1:${await freePorts()}`;
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data'];
  const server = new Program('prometheus', [...args, `--web.listen-address=${address}`], {
    cwd: folder,
  });
  t.after(() => server.signal('SIGKILL'));
  await server.waitForOutput(/Server is ready to receive web requests/);

  const api = new Api(`http://${address}`);
  const query = async (expression) => {
    const text = encodeURIComponent(expression.replaceAll('$__rate_interval', '1m'));
    const { result } = (await api.get(`/query?query=${text}`)).data;
    return result.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }));
  };
  const allUp = async () => (await query('up == 1')).length === targets.length;
  await waitFor('every target to be scraped', allUp, { explain: () => api.get('/targets') });
  return { api, query };
}

/** Gives every rate something to show: a launch, a failure and a request to GitHub. */
async function work() {
  const repositories = [repository.row({ pr_number: pullRequest.number })];
  const linked = await stack.api.post('/tasks', { title: 'Linked', repositories });
  await stack.api.get(`/tasks/${linked.id}/pull-requests`);
  for (const profile of [agent, missingAgent]) {
    await stack.api.waitUntilSettled((await stack.launch(profile, 'hello')).id);
  }
}

async function assertEveryQueryHasData({ query }) {
  const hasData = async ({ expr }) =>
    (await query(expr)).some(({ value }) => Number.isFinite(value));
  let empty = PANELS.flatMap(({ targets }) => targets);
  const probe = async () => {
    await work();
    const found = await Promise.all(empty.map(hasData));
    empty = empty.filter((_, i) => !found[i]);
    return empty.length === 0;
  };
  await waitFor('every query of the dashboard to return data', probe, { explain: () => empty });
}

/** Waits until the first query of a panel has this value, in the series with these labels. */
function waitForPanel({ query }, title, labels, value) {
  const [{ expr }] = PANELS.find((panel) => panel.title === title).targets;
  const isWanted = (series) =>
    Object.entries(labels).every(([name, text]) => series[name] === text);
  const probe = async () => (await query(expr)).find(isWanted)?.value === value;
  return waitFor(`"${title}" to show ${value}`, probe, { explain: () => query(expr) });
}

async function assertCountedOnce(prometheus, { slots, engines }) {
  await stack.api.post('/ops/pause');
  const held = await Promise.all([1, 2, 3].map(() => stack.launch(agent, 'hello')));
  await waitForPanel(prometheus, 'Depth in PostgreSQL', { queue: 'paused' }, held.length);
  await waitForPanel(prometheus, 'Slots', {}, slots);
  await waitForPanel(prometheus, 'Replicas by version', { service: 'workflow-engine' }, engines);
  await stack.api.post('/ops/resume');
  await waitForPanel(prometheus, 'Depth in PostgreSQL', { queue: 'paused' }, 0);
}

async function assertRulesAreQuiet({ api }) {
  const { groups } = (await api.get('/rules')).data;
  const rules = groups.flatMap((group) => group.rules);
  assert.deepEqual([...new Set(rules.map(({ health }) => health))], ['ok']);
  // The failures that `work` makes are real.
  const firing = rules.filter(
    ({ state, name }) => state === 'firing' && name !== 'SlipwayLaunchesFailing',
  );
  assert.deepEqual(firing, []);
}

async function assertPromtoolPasses(api) {
  const { text } = await api.fetch('GET', '/metrics');
  assert.match(text, /^slipway_build_info/m);
  await outputOf('promtool', ['check', 'metrics'], { input: text });
}

test('each alert has passing tests, in one of which it fires, and a runbook entry', async () => {
  await outputOf('promtool', ['test', 'rules', 'alerts.test.yml'], { cwd: SHIPPED });

  const runbook = fs.readFileSync(path.join(PROJECT_DIR, 'docs/runbook.md'), 'utf8');
  assert.deepEqual(
    [...runbook.matchAll(/^## (Slipway\w+)$/gm)].map(([, name]) => name),
    ALERTS,
  );
  for (const name of ALERTS) {
    assert.match(
      read('alerts.test.yml'),
      new RegExp(`runbook: docs/runbook.md#${name.toLowerCase()}`),
    );
  }
});

test('one scrape of a gateway shows all of `up`', async (t) => {
  const prometheus = await startPrometheus(t, 'prometheus.yml', [stack.api]);

  await assertEveryQueryHasData(prometheus);
  await assertCountedOnce(prometheus, { slots: 4, engines: 2 });
  await assertRulesAreQuiet(prometheus);
  await assertPromtoolPasses(oncall);
});

test('scraping each replica, and two gateways, counts nothing twice', async (t) => {
  const replicas = await startExtraReplicas(stack);
  const secondGateway = await startExtraReplica(stack, 'gateway', { instance: 'second' });
  const ports = [...replicas, secondGateway].map(({ port }) => port);
  const prometheus = await startPrometheus(t, 'prometheus-cluster.yml', ports);

  await assertEveryQueryHasData(prometheus);
  await assertCountedOnce(prometheus, { slots: 4 + EXTRA_SLOTS, engines: 3 });
  await assertRulesAreQuiet(prometheus);
  assert.equal((await prometheus.query('slipway_queue_depth{queue="paused"}')).length, 2);
  for (const port of ports) {
    await assertPromtoolPasses(port);
  }
  await stopExtraReplicas([...replicas, secondGateway]);
});
