// Builds the app into a C file for the gateway. CMake runs: main.js OPENAPI.json OUTPUT.c
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { bundle } from './bundle.js';
import { embed } from './embed.js';
import { generateSchema } from './schema.js';

const root = path.resolve(fileURLToPath(import.meta.url), '../..');
const [description, output] = process.argv.slice(2);

fs.mkdirSync(path.join(root, 'generated'), { recursive: true });
// Replaced whole, since the linters may be reading it during another preset's build.
const schema = path.join(root, 'generated/schema.ts');
const draft = `${schema}.${process.pid}.new`;
fs.writeFileSync(draft, generateSchema(JSON.parse(fs.readFileSync(description, 'utf8'))));
fs.renameSync(draft, schema);
fs.writeFileSync(output, embed(await bundle(root)));
