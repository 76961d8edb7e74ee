// What it takes to run a PostgreSQL server of one's own.
import fs from 'node:fs';

import { outputOf } from './processes.js';

const VERSIONS_DIR = '/usr/lib/postgresql';

export function serverProgram(name) {
  return `${VERSIONS_DIR}/${Math.max(...fs.readdirSync(VERSIONS_DIR))}/bin/${name}`;
}

/** As options of `spawn`. PostgreSQL refuses to run as root. */
export async function serverUser() {
  if (process.getuid() !== 0) {
    return {};
  }
  const uid = Number(await outputOf('id', ['-u', 'postgres']));
  const gid = Number(await outputOf('id', ['-g', 'postgres']));
  return { uid, gid };
}
