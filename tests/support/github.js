import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

import { GitHubRepository } from './github/repository.js';
import { OPERATIONS, complete, violations } from './github/schema.js';
import { uniqueName } from './paths.js';

const PULLS = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))\/pulls(?:\/(\d+))?$/;
const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };

function operationOf(method, route) {
  if (!route) {
    return 'meta/root';
  }
  return route[3] ? 'pulls/get' : { GET: 'pulls/list', POST: 'pulls/create' }[method];
}

function* requestViolations(operation, { headers, query, body }) {
  for (const name of ['user-agent', 'x-github-api-version'].filter((one) => !headers[one])) {
    yield `the header ${name} is missing`;
  }
  const typed = (name, value) => (operation.query[name]?.type === 'integer' ? +value : value);
  const values = Object.entries(query).map(([name, value]) => [name, typed(name, value)]);
  yield* violations({ properties: operation.query }, Object.fromEntries(values), 'query');
  if (operation.body) {
    yield* violations(operation.body, body, 'body');
  }
}

/**
 * GitHub's pull-request API on loopback, under /api/v3 like an Enterprise Server. A request or
 * reply that departs from GitHub's OpenAPI description fails the test file.
 */
export class GitHub {
  /** Every request must present it, unless it is undefined. */
  token = 'stand-in-0123456789-secret';
  /** Each request so far, as {method, path, query, headers, body, status}. */
  requests = [];
  #byName = new Map();
  #server = http.createServer((request, response) => this.#serve(request, response));

  static async start() {
    const github = new GitHub();
    github.#server.on('connection', (socket) => socket.unref());
    await once(github.#server.listen(0, '127.0.0.1').unref(), 'listening');
    github.url = `http://127.0.0.1:${github.#server.address().port}/api/v3`;
    return github;
  }

  /** For `useStack({ settings: github.settings })`. */
  get settings() {
    return { github_api_url: this.url, github_token: this.token };
  }

  /** A GitHubRepository. `origin` is optional. */
  addRepository(origin, fullName = `acme/${uniqueName('project')}`) {
    const repository = new GitHubRepository(fullName, this.#byName.size + 1, origin);
    this.#byName.set(fullName, repository);
    return repository;
  }

  /** The same, registered with a stack. `row(fields)` then gives an item of a task's repositories. */
  async register(stack, origin) {
    const repository = this.addRepository(origin);
    const { id, name } = await stack.addRepository(origin.url, { github: repository.fullName });
    return Object.assign(repository, { name, row: (fields) => ({ repository_id: id, ...fields }) });
  }

  #decide(request, url, route, repository) {
    if (this.token && request.headers.authorization !== `Bearer ${this.token}`) {
      return { status: 401, body: { message: 'Bad credentials' } };
    }
    if (!repository) {
      return request.path === '/' ? { status: 200, body: {} } : NOT_FOUND;
    }
    const [, name, , number] = route;
    // A repository whose fullName was changed is still found, under its id.
    if (name && name !== repository.fullName) {
      const location = url.href.replace(`/repos/${name}/`, `/repositories/${repository.id}/`);
      const status = request.method === 'GET' ? 301 : 307;
      return { status, headers: { location }, body: { message: 'Moved Permanently' } };
    }
    if (number) {
      return repository.get(Number(number));
    }
    return request.method === 'POST' ? repository.create(request.body) : repository.list(url);
  }

  async #serve(incoming, response) {
    const url = new URL(incoming.url, this.url);
    const sent = await text(incoming).catch(() => '');
    const request = {
      method: incoming.method,
      path: url.pathname.replace(/^\/api\/v3(?=\/)/, ''),
      query: Object.fromEntries(url.searchParams),
      headers: incoming.headers,
      body: sent ? JSON.parse(sent) : undefined,
    };
    const route = url.pathname.startsWith('/api/v3/') ? PULLS.exec(request.path) : null;
    const byId = [...this.#byName.values()].find((one) => String(one.id) === route?.[2]);
    const repository = byId ?? this.#byName.get(route?.[1]);
    const operation = OPERATIONS[operationOf(request.method, route)];
    this.requests.push(request);
    repository?.requests.push(request);
    this.#report(request, requestViolations(operation, request));

    const usual = this.#decide(request, url, route, repository);
    const reply = (await repository?.intercept?.(request, usual)) ?? usual;
    const payload = reply.raw ?? this.#encode(request, operation, reply);
    const etag = `W/"${createHash('sha1').update(payload).digest('hex')}"`;
    const unchanged = reply.status === 200 && request.headers['if-none-match'] === etag;
    request.status = unchanged ? 304 : reply.status;
    const headers = { 'content-type': 'application/json', etag, ...reply.headers };
    response.writeHead(request.status, unchanged ? { etag } : headers);
    response.end(unchanged ? undefined : payload);
  }

  #encode(request, operation, { status, body = {} }) {
    // Statuses that any operation can give, such as 401, are not listed with each.
    const schema = operation.replies[status] ?? { $ref: 'basic-error' };
    const whole = complete(schema, body);
    this.#report(request, violations(schema, whole, 'reply'));
    return JSON.stringify(whole);
  }

  #report(request, found) {
    for (const violation of found) {
      process.exitCode = 1;
      process.stderr.write(
        `GitHub's description, ${request.method} ${request.path}: ${violation}\n`,
      );
    }
  }
}
