import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { buffer, json } from 'node:stream/consumers';

import { GIT_ENVIRONMENT } from './git.js';

/** Serves one Repository over HTTP on loopback. Its fields may be changed at any time. */
export class GitServer {
  /** "user:password" that every request must present. */
  credentials;
  /** An HTTP status to answer with, "hang" to answer nothing, or "reset" to drop the connection. */
  failure;
  /** An origin, such as http://127.0.0.1:1, to which every request is redirected. */
  movedTo;
  /** Git LFS objects, by their ids. */
  largeFiles = new Map();
  /** Each request so far, as {method, url, authorization}. */
  requests = [];
  #repository;
  #server;

  /** With a `certificate` of certificates.js, it speaks HTTPS. */
  static async start(repository, { credentials, failure, certificate } = {}) {
    const server = Object.assign(new GitServer(), { credentials, failure });
    const answer = (request, response) => server.#answer(request, response);
    const [cert, key] = [certificate?.file, certificate?.keyFile].map(
      (f) => f && fs.readFileSync(f),
    );
    server.#server = cert ? https.createServer({ cert, key }, answer) : http.createServer(answer);
    server.#repository = repository;
    server.#server.on('connection', (socket) => socket.unref());
    await once(server.#server.listen(0, '127.0.0.1').unref(), 'listening');
    const { port } = server.#server.address();
    server.url = `${cert ? 'https' : 'http'}://127.0.0.1:${port}/${path.basename(repository.path)}`;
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
    } else if (this.movedTo) {
      response.writeHead(302, { location: this.movedTo + request.url }).end();
    } else if (this.credentials && authorization !== `Basic ${btoa(this.credentials)}`) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    } else if (request.url.includes('/info/lfs/')) {
      this.#serveLargeFiles(request, response);
    } else {
      this.#runBackend(request, response);
    }
  }

  async #serveLargeFiles(request, response) {
    const name = path.basename(request.url);
    if (name === 'batch') {
      const { operation, objects } = await json(request);
      const actionsOf = ({ oid }) => ({ [operation]: { href: `${this.url}/info/lfs/${oid}` } });
      response.writeHead(200, { 'content-type': 'application/vnd.git-lfs+json' });
      response.end(
        JSON.stringify({ objects: objects.map((one) => ({ ...one, actions: actionsOf(one) })) }),
      );
    } else if (request.method === 'PUT') {
      this.largeFiles.set(name, await buffer(request));
      response.end();
    } else {
      response.writeHead(this.largeFiles.has(name) ? 200 : 404).end(this.largeFiles.get(name));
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
