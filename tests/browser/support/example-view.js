import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

import { PROJECT_DIR } from '../../support/index.js';

/** Serves the example plugin view, and registers it as "Commands". */
export async function addExampleView(stack) {
  const page = fs.readFileSync(path.join(PROJECT_DIR, 'services/web/examples/commands.html'));
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    response.writeHead(200, { 'content-type': 'text/html', connection: 'close' }).end(page);
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  await stack.api.post('/plugin-views', { name: 'Commands', url: `${origin}/commands.html` });
  return { origin, requests };
}
