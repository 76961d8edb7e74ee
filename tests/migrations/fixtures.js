// A fixture is a version's database, as VERSION.sql, and what its API said of it, as VERSION.json.
import fs from 'node:fs';
import path from 'node:path';

import { PROJECT_DIR } from '../support/index.js';

const FOLDER = path.join(PROJECT_DIR, 'tests/migrations/fixtures');

export const fixtureFile = (version, ending) => path.join(FOLDER, `${version}.${ending}`);

export function fixtureVersions() {
  const dumps = fs.readdirSync(FOLDER).filter((name) => name.endsWith('.sql'));
  return dumps.map((name) => path.basename(name, '.sql'));
}
