// Bundles the app. Every file but the page has a hash of its contents in its name.
import fs from 'node:fs';
import path from 'node:path';

import { build } from 'esbuild';

const ENTRY = 'src/main.tsx';

/**
 * esbuild makes a chunk for each combination of entry points that share code, and each chunk costs
 * a request. Once every lazy part also imports the main one, the first load is a single chunk.
 */
function oneSharedChunk(root) {
  return {
    name: 'one-shared-chunk',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\./ }, ({ kind, resolveDir, path: target }) =>
        kind === 'dynamic-import'
          ? { namespace: 'lazy', path: path.relative(root, path.join(resolveDir, target)) }
          : undefined,
      );
      onLoad({ filter: /./, namespace: 'lazy' }, ({ path: target }) => ({
        contents: `import './${ENTRY}'; export * from './${target}';`,
        resolveDir: root,
      }));
    },
  };
}

function importsOf(outputs, name) {
  const direct = outputs[name].imports.filter((one) => one.kind === 'import-statement');
  return [...new Set(direct.flatMap((one) => [one.path, ...importsOf(outputs, one.path)]))];
}

function pageFor(root, outputs) {
  const find = (test) => Object.keys(outputs).find(test);
  const entry = find((name) => outputs[name].entryPoint === ENTRY);
  const tags = [
    `<link rel="icon" href="/${find((name) => name.endsWith('.svg'))}" />`,
    `<link rel="stylesheet" href="/${find((name) => name.endsWith('.css'))}" />`,
    ...importsOf(outputs, entry).map((name) => `<link rel="modulepreload" href="/${name}" />`),
    `<script type="module" src="/${entry}"></script>`,
  ];
  const template = fs.readFileSync(path.join(root, 'src/index.html'), 'utf8');
  return template.replace('<!-- assets -->', tags.join('\n    '));
}

/** Returns the files to serve, each as {path, bytes}. */
export async function bundle(root) {
  const { metafile, outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [ENTRY, 'src/styles/app.css', 'src/icon.svg'],
    outdir: 'assets',
    entryNames: '[name]-[hash]',
    chunkNames: '[name]-[hash]',
    loader: { '.svg': 'copy' },
    format: 'esm',
    target: ['es2022', 'chrome111', 'firefox121', 'safari16.4'],
    bundle: true,
    splitting: true,
    plugins: [oneSharedChunk(root)],
    minify: true,
    metafile: true,
    write: false,
  });
  return [
    { path: '/', bytes: Buffer.from(pageFor(root, metafile.outputs)) },
    ...outputFiles.map((file) => ({
      path: `/${path.relative(root, file.path)}`,
      bytes: Buffer.from(file.contents),
    })),
  ];
}
