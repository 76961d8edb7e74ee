import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { temporaryFolder } from './paths.js';
import { freePorts } from './ports.js';
import { Program } from './processes.js';

/** A new key pair, as {file, privateKey, publicKey}. */
export function sshKey() {
  const file = path.join(temporaryFolder('ssh-key'), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  const [privateKey, publicKey] = [file, `${file}.pub`].map((one) => fs.readFileSync(one, 'utf8'));
  return { file, privateKey, publicKey };
}

/** An sshd on loopback that lets one key use git. Gives {key, knownHosts, urlOf(repository)}. */
export async function startSshServer() {
  const [key, hostKey, port] = [sshKey(), sshKey(), await freePorts()];
  const settings = {
    ListenAddress: `127.0.0.1:${port}`,
    HostKey: hostKey.file,
    AuthorizedKeysFile: `${key.file}.pub`,
    AuthenticationMethods: 'publickey',
    ForceCommand: 'git-shell -c "$SSH_ORIGINAL_COMMAND"',
    StrictModes: 'no',
    PidFile: 'none',
  };
  if (process.getuid() === 0) {
    // Under root, sshd insists on this empty folder, which its service would have made.
    fs.mkdirSync('/run/sshd', { recursive: true });
  }
  const options = Object.entries(settings).flatMap(([name, value]) => ['-o', `${name}=${value}`]);
  const server = new Program('/usr/sbin/sshd', ['-D', '-e', '-f', '/dev/null', ...options]);
  await server.waitForOutput(/Server listening/);
  return {
    key,
    knownHosts: `[127.0.0.1]:${port} ${hostKey.publicKey}`,
    urlOf: (repository) => `ssh://${os.userInfo().username}@127.0.0.1:${port}${repository.path}`,
  };
}
