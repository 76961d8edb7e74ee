// What Graphile Worker and Temporal need, installed on first use, so that tests/run never pays for it.
import fs from 'node:fs';
import path from 'node:path';

import { PROJECT_DIR } from '../../support/paths.js';
import { outputOf } from '../../support/processes.js';

const NODE_VERSION = 24;
const NODE_PEERS_DIR = path.join(PROJECT_DIR, 'tests/bench/peers/node');

export const NODE_ENVIRONMENT = { NODE_ENV: 'production' };

/** The path of a program from a package of conda-forge. */
export async function condaProgram(name, packageName, version) {
  const prefix = path.join(PROJECT_DIR, 'build/bench-tools', `${packageName}-${version}`);
  const file = path.join(prefix, 'bin', name);
  if (!fs.existsSync(file)) {
    const wanted = `${packageName}=${version}`;
    console.error(`Installing ${wanted} from conda-forge into ${prefix}`);
    const args = ['create', '--quiet', '--yes', '--prefix', prefix, '--channel', 'conda-forge'];
    await outputOf('micromamba', [...args, wanted], { timeoutMs: Infinity }).catch((error) => {
      throw new Error(`could not install ${wanted}, which needs micromamba: ${error.message}`);
    });
  }
  return file;
}

/** The command that runs a script of node/. */
export async function nodeCommand(script) {
  const installer = path.join(PROJECT_DIR, 'deploy/install-npm-packages');
  await outputOf(installer, [NODE_PEERS_DIR], { timeoutMs: Infinity });
  const isRecent = parseInt(process.versions.node) >= NODE_VERSION;
  const node = isRecent ? process.execPath : await condaProgram('node', 'nodejs', NODE_VERSION);
  return [node, '--no-deprecation', path.join(NODE_PEERS_DIR, script)];
}
