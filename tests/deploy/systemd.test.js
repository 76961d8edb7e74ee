import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { BIN_DIR, PROJECT_DIR, SERVICES, run, temporaryFolder } from '../support/index.js';
import { Site, volume } from './site.js';
import { connect, makeSecrets, parseVariables } from './trial.js';

const FOLDER = path.join(PROJECT_DIR, 'deploy/systemd');
const USERS = { slipway: 10001, 'slipway-launcher': 10002 };
const unitFile = (service) => path.join(FOLDER, `slipway-${service}.service`);

/** What systemd would make of a unit, less its hardening. `files` are those of /etc/slipway. */
function specOf(service, files) {
  const lines = fs.readFileSync(unitFile(service), 'utf8').replaceAll('%l', 'host').split('\n');
  const all = (key) =>
    lines.filter((line) => line.startsWith(`${key}=`)).map((line) => line.slice(key.length + 1));
  const fromFiles = all('EnvironmentFile').map((file) => files[path.basename(file)]);
  const env = Object.assign(parseVariables(all('Environment').join('\n')), ...fromFiles);
  all('UnsetEnvironment')
    .flatMap((names) => names.split(' '))
    .forEach((name) => delete env[name]);
  const user = USERS[all('User')[0]];
  const state = all('StateDirectory').map((name) => [`/var/lib/${name}`, volume({ owner: user })]);
  const [cwd] = all('WorkingDirectory');
  return {
    command: all('ExecStart'),
    env: { HOME: cwd, ...env },
    user,
    cwd,
    mounts: Object.fromEntries(state),
  };
}

test("systemd's own tools accept the units and their users", async () => {
  const script = `mount --no-mtab --bind "$0" /usr/local/bin && exec systemd-analyze verify "$@"`;
  const verified = await run('unshare', [
    '--mount',
    'sh',
    '-c',
    script,
    BIN_DIR,
    ...SERVICES.map(unitFile),
  ]);
  assert.deepEqual([verified.status, verified.output], [0, '']);

  const users = [`--root=${temporaryFolder()}`, '--dry-run', path.join(FOLDER, 'slipway.sysusers')];
  const { output } = await run('systemd-sysusers', users);
  Object.keys(USERS).forEach((name) =>
    assert.match(output, new RegExp(`Creating user '?${name}[' ]`)),
  );
});

test("the units' commands launch agents, with the launcher on a machine of its own", async (t) => {
  const { SLIPWAY_DATABASE_PASSWORD: password, ...secrets } = await makeSecrets();
  const site = new Site(t);
  await site.addNetwork('default');
  await site.startPostgres(site.add({ names: ['database'] }), { user: 'slipway', password });
  const files = {
    'secrets.env': {
      ...secrets,
      SLIPWAY_DATABASE_URL: `postgresql://slipway:${password}@database/slipway`,
    },
    'settings.env': { SLIPWAY_LISTEN: '0.0.0.0:7400' },
    'launcher.env': {
      SLIPWAY_JOIN_TOKEN: secrets.SLIPWAY_JOIN_TOKEN,
      SLIPWAY_ENGINES: 'control:7500',
    },
  };
  const control = site.add({ names: ['control'] });
  await site.start(control, specOf('gateway', files));
  for (const service of ['workflow-engine', 'error-projector']) {
    await site.start(site.addBeside(control), specOf(service, files));
  }
  await site.start(site.add({ names: ['launcher'] }), specOf('launcher', files));

  const { launch } = await connect(site, `http://${control.address}:7400`, secrets);
  await launch();
});
