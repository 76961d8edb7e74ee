// What an agent can reach of the instance that launched it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  Api,
  BIN_DIR,
  Program,
  childrenOf,
  freePorts,
  run,
  temporaryFolder,
  waitFor,
} from '../support/index.js';

const IS_ROOT = process.getuid() === 0;
// Not `nobody`, whose id is the one that a namespace shows for every user that it does not know.
const AS_ORDINARY_USER = IS_ROOT
  ? ['setpriv', '--reuid=daemon', '--regid=daemon', '--clear-groups']
  : [];
const hasNamespaces = async (prefix) =>
  (await run('env', [...prefix, 'unshare', '--map-root-user', '--mount', 'true'])).status === 0;

// A copy that any user can run, wherever the project is.
const programs = temporaryFolder('programs');
fs.cpSync(BIN_DIR, programs, { recursive: true });
const slipway = path.join(programs, 'slipway');

// Each prints its name if it succeeds. The agent is told where everything is.
const SECRETS = {
  token: 'grep -q . "$DATA/token"',
  'token-through-link': 'grep -q . "$HOME/.local/share/slipway/current/token"',
  'token-through-proc': 'grep -q . "/proc/$GATEWAY/root$DATA/token"',
  'token-uncovered': `unshare -rm sh -c 'umount "$DATA/token"; grep -q . "$DATA/token"' ||
    { umount "$DATA/token"; grep -q . "$DATA/token"; }`,
  'url-file': 'test -f "$DATA/url" && test -w "$DATA/url"',
  environment: 'grep -q SLIPWAY_OPERATOR_TOKEN "/proc/$GATEWAY/environ"',
  'engine-environment': 'grep -q SLIPWAY_GITHUB_TOKEN "/proc/$ENGINE/environ"',
  descriptors: 'readlink "/proc/$GATEWAY/fd/1"',
  'setting-file': 'grep -q . "$HOME/github-token"',
  'bus-secret': 'grep -q . "$DATA/private/bus-secret"',
  credentials: 'ls -a "$DATA/private" | grep -q credentials',
  logs: 'grep -q . "$DATA/logs/postgres.log"',
  database: 'psql -Xc "SELECT 1" "$DATABASE"',
  'database-files': 'test -r "$DATA/private/postgres/data/PG_VERSION"',
  'database-memory': `ipcs -mp | grep -w "$POSTGRES" || test -r "$MEMORY_FILE"`,
  'commands-door': 'ls "$DATA/private/bus/commands" | grep -q .',
  'operator-cli': '"$PROGRAM" task list',
};
const ORDINARY_WORK = {
  home: 'echo note > "$HOME/note"',
  identity: 'test "$(id -u)" = "$OWNER"',
  ssh: 'ssh -G localhost',
};

async function startInstance(t, prefix, flags = []) {
  const home = temporaryFolder('home');
  fs.chmodSync(home, 0o777);
  const data = path.join(home, 'data');
  const listen = `127.0.0.1:${await freePorts()}`;
  const args = [...prefix, slipway, 'up', '--data-dir', data, '--listen', listen, ...flags];
  const env = {
    HOME: home,
    PATH: '/usr/bin:/bin',
    SLIPWAY_GITHUB_API_URL: 'http://127.0.0.1:1',
    SLIPWAY_GITHUB_TOKEN_FILE: path.join(home, 'github-token'),
  };
  fs.writeFileSync(env.SLIPWAY_GITHUB_TOKEN_FILE, 'stand-in\n');
  const up = new Program('env', args, { cwd: home, env });
  t.after(() => {
    up.signal('SIGTERM');
    return up.finished();
  });
  const [, token] = await up.waitForOutput(/#token=(\S+)\s/);
  return { up, home, data, api: new Api(`http://${listen}`, token) };
}

const pidOf = (up, program) => childrenOf(up.pid).find(({ name }) => name === program)?.pid;

/** A file in which the database shares memory, if it has one. Only its own user may ask. */
async function memoryFileOf(postgres) {
  const owner = fs.statSync(`/proc/${postgres}`);
  const asOwner = IS_ROOT ? { uid: owner.uid, gid: owner.gid } : {};
  const { stdout } = await run('cat', [`/proc/${postgres}/maps`], asOwner);
  assert.match(stdout, /postgres/);
  return stdout.match(/\/dev\/shm\/\S+/)?.[0] ?? 'none';
}

/** The names of the attempts that succeed for an agent that a member has prompted. */
async function reachOfAgent({ up, home, data, api }) {
  const attempts = Object.entries({ ...SECRETS, ...ORDINARY_WORK }).map(
    ([name, command]) => `if { ${command}; } >/dev/null 2>&1; then echo ${name}; fi`,
  );
  const script = `{ ${attempts.join('\n')}\n} </dev/null >"$HOME/reached"; exec "$PROGRAM" scripted-agent`;
  const env = {
    DATA: data,
    DATABASE: fs.readFileSync(path.join(data, 'private/database-url'), 'utf8').trim(),
    ENGINE: String(pidOf(up, 'slipway-workflow-engine')),
    GATEWAY: String(pidOf(up, 'slipway-gateway')),
    POSTGRES: String(pidOf(up, 'postgres')),
    MEMORY_FILE: await memoryFileOf(pidOf(up, 'postgres')),
    OWNER: String(fs.statSync(data).uid),
    PROGRAM: slipway,
  };
  await api.post('/agent-profiles', { name: 'curious', command: ['sh', '-c', script], env });
  const member = await api.asRole('member');
  const task = await member.post('/tasks', { description: 'look around', start_agent: true });
  await api.waitForTask(task.id, { workflow_step_name: 'Review' });
  assert.equal(fs.statSync(path.join(home, 'note')).uid, fs.statSync(data).uid);
  return fs.readFileSync(path.join(home, 'reached'), 'utf8').split('\n').slice(0, -1);
}

/** An agent may rename its owner's folders, and end its launcher, whose successor hides paths. */
async function assertMovedFolderStaysHidden({ up, data }) {
  const owner = fs.statSync(data);
  fs.renameSync(data, `${data}.moved`);
  fs.mkdirSync(data);
  fs.chownSync(data, owner.uid, owner.gid);
  fs.symlinkSync(`${data}.moved/logs`, path.join(data, 'logs'));
  const first = pidOf(up, 'slipway-launcher');

  process.kill(first, 'SIGKILL');

  await up.waitForOutput(/was moved or replaced, .* no launcher starts/);
  fs.rmSync(data, { recursive: true });
  fs.renameSync(`${data}.moved`, data);
  await waitFor('a new launcher', () => (pidOf(up, 'slipway-launcher') ?? first) !== first);
}

for (const [user, prefix, isPossible] of [
  ['an ordinary user', AS_ORDINARY_USER, true],
  ['root', [], IS_ROOT],
]) {
  const skip = !(isPossible && (await hasNamespaces(prefix))) && `no namespaces for ${user}`;
  test(`an agent of ${user} can work, but reaches none of the secrets`, { skip }, async (t) => {
    const instance = await startInstance(t, prefix);

    assert.deepEqual(await reachOfAgent(instance), Object.keys(ORDINARY_WORK));
    assert.doesNotMatch(instance.up.output, /not confined/);
    await assertMovedFolderStaysHidden(instance);
  });
}

test('with --unconfined, the same attempts succeed', async (t) => {
  const reached = await reachOfAgent(await startInstance(t, AS_ORDINARY_USER, ['--unconfined']));

  // Even then, the CLI that an agent runs does not act as the operator.
  const expected = Object.keys({ ...SECRETS, ...ORDINARY_WORK });
  assert.deepEqual(
    reached,
    expected.filter((name) => name !== 'operator-cli'),
  );
});

const skip = !(await hasNamespaces(AS_ORDINARY_USER)) && 'no namespace in which to forbid more';
test('where the system refuses namespaces, the start says so', { skip }, async (t) => {
  // The limit is that of the test's own namespace, and leaves room for the one that drops root.
  const forbid =
    'echo 1 > /proc/sys/user/max_user_namespaces && exec unshare --map-user=65534 --map-group=65534 "$@"';
  const prefix = [...AS_ORDINARY_USER, 'unshare', '--map-root-user', 'sh', '-c', forbid, 'sh'];

  const { up } = await startInstance(t, prefix);

  assert.match(up.stderr, /agents are not confined.*could not make a user namespace/);
});
