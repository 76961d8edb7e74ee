// Writes files as the C table that services/gateway/app/files.h declares.
import path from 'node:path';
import zlib from 'node:zlib';

const CONTENT_TYPES = {
  '': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

function bytesInC(bytes) {
  const escaped = Array.from(bytes, (byte) => `\\${byte.toString(8)}`).join('');
  return `{"${escaped}", ${bytes.length}}`;
}

function fileInC(file) {
  const forms = [
    file.bytes,
    zlib.gzipSync(file.bytes, { level: 9 }),
    zlib.brotliCompressSync(file.bytes),
  ];
  const type = CONTENT_TYPES[path.extname(file.path)];
  return `    {"${file.path}", "${type}", ${forms.map(bytesInC).join(', ')}},`;
}

export function embed(files) {
  return [
    '#include "services/gateway/app/files.h"',
    'const app_file_t APP_FILES[] = {',
    ...files.map(fileInC),
    '    {0},',
    '};\n',
  ].join('\n');
}
