import fs from 'node:fs';
import path from 'node:path';

import { PROJECT_DIR } from '../support/paths.js';

const NOT_SOURCES = ['.git', '.cache', 'build', 'generated', 'node_modules'];

function filesUnder(folder) {
  return fs
    .readdirSync(path.join(PROJECT_DIR, folder), { withFileTypes: true })
    .filter((entry) => !NOT_SOURCES.includes(entry.name))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      return entry.isDirectory() ? filesUnder(file) : [file];
    });
}

/** The project's own files, as paths from its root. */
export const SOURCES = filesUnder('.').sort();

export function readSource(file) {
  return fs.readFileSync(path.join(PROJECT_DIR, file), 'utf8');
}

export function fromProjectRoot(file) {
  return path.relative(PROJECT_DIR, path.resolve(file));
}

export function npmProgram(name) {
  return path.join(PROJECT_DIR, 'tests/node_modules/.bin', name);
}
