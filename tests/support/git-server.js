import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';

import { GIT_ENVIRONMENT } from './git.js';

/** Serves one Repository over HTTP on loopback. Its fields may be changed at any time. */
export class GitServer {
  /** "user:password" that every request must present. */
  credentials;
  /** An HTTP status to answer with, "hang" to answer nothing, or "reset" to drop the connection. */
  failure;
  /** Each request so far, as {method, url, authorization}. */
  requests = [];
  #repository;
  #server = http.createServer((request, response) => this.#answer(request, response));

  static async start(repository, { credentials, failure } = {}) {
    const server = Object.assign(new GitServer(), { credentials, failure });
    server.#repository = repository;
    server.#server.on('connection', (socket) => socket.unref());
    await once(server.#server.listen(0, '127.0.0.1').unref(), 'listening');
    const { port } = server.#server.address();
    server.url = `http://127.0.0.1:${port}/${path.basename(repository.path)}`;
    return server;
  }

  /** After this, connections are refused. */
  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #answer(request, response) {
    const { authorization } = request.headers;
    this.requests.push({ method: request.method, url: request.url, authorization });
    if (this.failure === 'hang') {
      return;
    }
    if (this.failure === 'reset') {
      request.socket.destroy();
    } else if (this.failure) {
      response.writeHead(this.failure).end();
    } else if (this.credentials && authorization !== `Basic ${btoa(this.credentials)}`) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    } else {
      this.#runBackend(request, response);
    }
  }

  #runBackend(request, response) {
    const url = new URL(request.url, this.url);
    const env = {
      ...GIT_ENVIRONMENT,
      GIT_PROJECT_ROOT: path.dirname(this.#repository.path),
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      REMOTE_USER: 'test',
      REQUEST_METHOD: request.method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    };
    const options = { env, encoding: 'buffer', maxBuffer: Infinity };
    const backend = execFile('git', ['http-backend'], options, (_, output) => {
      const headerEnd = output.indexOf('\r\n\r\n');
      if (headerEnd < 0) {
        response.writeHead(500).end();
        return;
      }
      const lines = output.toString('latin1', 0, headerEnd).split('\r\n');
      const { Status = '200', ...headers } = Object.fromEntries(
        lines.map((line) => line.split(': ')),
      );
      response.writeHead(parseInt(Status, 10), headers).end(output.subarray(headerEnd + 4));
    });
    // The backend may refuse a request without reading it.
    request.pipe(backend.stdin).on('error', () => {});
  }
}
