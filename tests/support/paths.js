import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT_DIR = path.resolve(fileURLToPath(import.meta.url), '../../..');
export const BIN_DIR = path.resolve(PROJECT_DIR, process.env.SLIPWAY_BIN_DIR ?? 'build/bin');

const REAL_AGENT = /^(claude|codex|gemini|opencode)/;
const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/sbin', '/sbin'];

let scratchDir;
let namesGiven = 0;

/** The path of one of the built programs. */
export function program(name) {
  const file = path.join(BIN_DIR, name);
  if (!fs.existsSync(file)) {
    throw new Error(`${file} does not exist: build it, or set SLIPWAY_BIN_DIR`);
  }
  return file;
}

export function uniqueName(prefix) {
  namesGiven += 1;
  return `${prefix}-${namesGiven}`;
}

/** A new folder, removed when this process exits unless SLIPWAY_TEST_KEEP is set. */
export function temporaryFolder(prefix = 'folder') {
  if (!scratchDir) {
    scratchDir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'slipway-test-')));
    // Under root, PostgreSQL runs as another user, who has to reach its data.
    fs.chmodSync(scratchDir, 0o755);
    process.on('exit', removeScratch);
  }
  const folder = path.join(scratchDir, uniqueName(prefix));
  fs.mkdirSync(folder);
  return folder;
}

function removeScratch() {
  if (process.env.SLIPWAY_TEST_KEEP) {
    fs.writeSync(process.stderr.fd, `kept ${scratchDir}\n`);
    return;
  }
  fs.rmSync(scratchDir, { recursive: true, force: true, maxRetries: 5 });
}

function withoutRealAgents(folder) {
  const names = fs.readdirSync(folder);
  if (!names.some((name) => REAL_AGENT.test(name))) {
    return folder;
  }
  const mirror = temporaryFolder('path');
  for (const name of names.filter((candidate) => !REAL_AGENT.test(candidate))) {
    fs.symlinkSync(path.join(folder, name), path.join(mirror, name));
  }
  return mirror;
}

/** The environment of a user with an empty home, in `folder`, who has no coding agent installed. */
export function isolatedEnvironment(folder) {
  const [home, bin, runtime] = ['home', 'bin', 'run'].map((name) => path.join(folder, name));
  fs.mkdirSync(home);
  fs.mkdirSync(bin);
  fs.mkdirSync(runtime, { mode: 0o700 });
  fs.symlinkSync(process.execPath, path.join(bin, 'node'));
  const system = SYSTEM_PATH.filter((entry) => fs.existsSync(entry)).map(withoutRealAgents);
  return {
    PATH: [bin, ...system].join(':'),
    HOME: home,
    XDG_CONFIG_HOME: path.join(home, '.config'),
    XDG_DATA_HOME: path.join(home, '.local/share'),
    XDG_STATE_HOME: path.join(home, '.local/state'),
    XDG_CACHE_HOME: path.join(home, '.cache'),
    XDG_RUNTIME_DIR: runtime,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    // Nothing listens here. A test that needs answers starts a GitHub of its own.
    SLIPWAY_GITHUB_API_URL: 'http://127.0.0.1:1',
    UBSAN_OPTIONS: 'print_stacktrace=1',
  };
}

/** The complete lines of a file that others append to; none if it does not exist yet. */
export function readLines(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
}
