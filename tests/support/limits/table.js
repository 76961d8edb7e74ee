// The table in docs/limits.md, and the constants in the code.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { PROJECT_DIR } from '../paths.js';

const UNITS = { KiB: 2 ** 10, MiB: 2 ** 20, hour: 3600, day: 86_400, days: 86_400 };

/** Each row as {name, most, signs}. The signs are the status and code that a refusal must have. */
export function documentedLimits() {
  const page = fs.readFileSync(path.join(PROJECT_DIR, 'docs/limits.md'), 'utf8');
  const rows = page.split('\n').filter((line) => line.startsWith('| '));
  let subject;
  return rows.slice(2).map((row) => {
    const [, ofWhat, limit, size, , beyond] = row.split('|').map((cell) => cell.trim());
    subject = ofWhat.replaceAll('*', '') || subject;
    const [, number, unit] = size.match(/^([\d,]+) ?(\w*)/);
    return {
      name: `${subject}: ${limit.replaceAll('`', '')}`,
      most: Number(number.replaceAll(',', '')) * (UNITS[unit] ?? 1),
      signs: [...beyond.matchAll(/^\d{3}|(?<=`)[a-z_]+(?=`)/g)].map(([sign]) => sign),
    };
  });
}

function sourcesUnder(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) {
      return entry.name === 'web' ? [] : sourcesUnder(file);
    }
    return /\.[ch]$/.test(file) ? [fs.readFileSync(file, 'utf8')] : [];
  });
}

const codeOf = (folder) => sourcesUnder(path.join(PROJECT_DIR, folder)).join('');

/** Of one that is defined once under `folder`, as a number or a number shifted left. */
export function valueOfConstant(folder, name) {
  const found = [...codeOf(folder).matchAll(new RegExp(`\\b${name} = (\\d+)(?: << (\\d+))?`, 'g'))];
  assert.equal(found.length, 1, `${name} in ${folder}`);
  const [[, number, shift = 0]] = found;
  return number * 2 ** shift;
}

/** The constants against which the product checks a field's size or range. */
export function checkedConstants() {
  const calls = /check_(?:text|line|range)\([^;]*?\b((?:MAX|MOST|LONGEST)_[A-Z_]+)\)/g;
  const code = codeOf('common') + codeOf('services');
  return new Set([...code.matchAll(calls)].map(([, name]) => name));
}
