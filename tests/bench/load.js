// The load driver. It speaks HTTP over bare sockets, to take little CPU from the system under test.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const CLIENTS = 64;

const PROMPT = 'Write the spec for this task.';
const POLL_MS = 5;
const SUSTAIN_REST_MS = 20;
const STALL_MS = 60_000;
const PROBE_SETTLE_MS = 15;
const PROBE_PAUSE_MS = 10;

const HEAD_END = '\r\n\r\n';
// One for all connections, whose reads then pass by Node's streams and allocate nothing.
const readBuffer = Buffer.alloc(64 * 1024);

/** The body of an answer, or undefined until all of it is there. */
function bodyOf(answer) {
  const headSize = answer.indexOf(HEAD_END);
  if (headSize < 0) {
    return undefined;
  }
  const body = answer.slice(headSize + HEAD_END.length);
  return body.length < Number(answer.match(/content-length: (\d+)/i)[1]) ? undefined : body;
}

/** One keep-alive connection, as a function that sends a request and resolves to its answer. */
async function openClient(port) {
  let received = '';
  let pending;
  const onRead = (size) => {
    received += readBuffer.toString('latin1', 0, size);
    const body = bodyOf(received);
    if (body === undefined) {
      return;
    }
    if (received.startsWith('HTTP/1.1 2') && !body.includes('"isError":true')) {
      pending.resolve();
    } else {
      pending.reject(new Error(`a launch was refused: ${body}`));
    }
    received = '';
  };
  const onread = { buffer: readBuffer, callback: onRead };
  const socket = net.connect({ port, host: '127.0.0.1', noDelay: true, onread });
  await once(socket, 'connect');
  socket.on('error', (error) => pending?.reject(error));
  socket.on('close', () => pending?.reject(new Error('the server closed the connection')));
  const send = (request) =>
    new Promise((resolve, reject) => {
      pending = { resolve, reject };
      socket.write(request);
    });
  return { send, close: () => socket.destroy() };
}

function requestText({ port, path, headers = {}, body }) {
  const json = JSON.stringify(body(PROMPT));
  const all = { host: `127.0.0.1:${port}`, 'content-type': 'application/json', ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}`);
  return [`POST ${path} HTTP/1.1`, ...lines, `content-length: ${json.length}`, '', json].join(
    '\r\n',
  );
}

export class Load {
  posted = 0;
  #system;
  #request;
  #logFile;
  #logBytesRead = 0;
  #promptsLogged = 0;

  constructor(system, agent) {
    this.#system = system;
    this.#request = Buffer.from(requestText(system.endpoint));
    this.#logFile = agent.logFile;
  }

  #post(client) {
    this.posted += 1;
    return client.send(this.#request);
  }

  async #withClients(count, work) {
    const { port, ports = [port] } = this.#system.endpoint;
    const opening = Array.from({ length: count }, (_, i) => openClient(ports[i % ports.length]));
    const clients = await Promise.all(opening);
    try {
      return await work(clients);
    } finally {
      clients.forEach((client) => client.close());
    }
  }

  /** How many prompts the agents have logged. It reads only what is new. */
  countPrompts() {
    const descriptor = fs.openSync(this.#logFile, 'r');
    const added = Buffer.alloc(fs.fstatSync(descriptor).size - this.#logBytesRead);
    this.#logBytesRead += fs.readSync(descriptor, added, 0, added.length, this.#logBytesRead);
    fs.closeSync(descriptor);
    this.#promptsLogged += added.toString('latin1').split('\n').length - 1;
    return this.#promptsLogged;
  }

  async #untilAll(what, count) {
    let best = -1;
    let progressAtMs;
    for (let reached = await count(); reached < this.posted; reached = await count()) {
      if (reached > best) {
        [best, progressAtMs] = [reached, performance.now()];
      } else if (performance.now() - progressAtMs > STALL_MS) {
        throw new Error(`stalled with ${reached} of ${this.posted} launches ${what}`);
      }
      await sleep(POLL_MS);
    }
  }

  // The system is asked only once the agents' log, which costs it nothing, shows every prompt.
  async #untilFinished() {
    await this.#untilAll('prompted', () => this.countPrompts());
    await this.#untilAll('finished', () => this.#system.countFinished());
  }

  /** Returns the time of the first POST, once all are answered. */
  post(launches) {
    return this.#withClients(CLIENTS, async (clients) => {
      const target = this.posted + launches;
      const beganMs = performance.now();
      const postUntilTarget = async (client) => {
        while (this.posted < target) {
          await this.#post(client);
        }
      };
      await Promise.all(clients.map(postUntilTarget));
      return beganMs;
    });
  }

  /** Returns the seconds from the first POST until every launch has finished. */
  async storm(launches) {
    const beganMs = await this.post(launches);
    await this.#untilFinished();
    return (performance.now() - beganMs) / 1000;
  }

  /** Posts on a schedule until `signal` aborts. Returns the prompts that agents got each second. */
  steady(launchesPerS, signal) {
    return this.#withClients(CLIENTS, async (clients) => {
      const beganMs = performance.now();
      const elapsedS = () => (performance.now() - beganMs) / 1000;
      while (!signal.aborted) {
        const due = Math.floor(elapsedS() * launchesPerS) - this.posted;
        await Promise.all(clients.slice(0, due).map((client) => this.#post(client)));
        await sleep(POLL_MS);
      }
      return this.countPrompts() / elapsedS();
    });
  }

  /** Keeps `backlog` launches short of their prompts until `signal` aborts, and lets those finish. */
  async sustain(backlog, signal) {
    const counter = setInterval(() => this.countPrompts(), POLL_MS);
    const postWhileRoom = async (client) => {
      while (!signal.aborted) {
        const hasRoom = this.posted - this.#promptsLogged < backlog;
        await (hasRoom ? this.#post(client) : sleep(SUSTAIN_REST_MS));
      }
    };
    try {
      await this.#withClients(CLIENTS, (clients) => Promise.all(clients.map(postWhileRoom)));
    } finally {
      clearInterval(counter);
    }
    await this.#untilFinished();
  }

  /** Each `probe()` makes one launch, and gives when its POST was sent and answered. */
  async openProber() {
    const client = await openClient(this.#system.endpoint.port);
    const nowMs = () => performance.timeOrigin + performance.now();
    const probe = async () => {
      const sentAtMs = nowMs();
      await this.#post(client);
      const answeredAtMs = nowMs();
      await sleep(PROBE_SETTLE_MS);
      await this.#untilFinished();
      await sleep(PROBE_PAUSE_MS);
      return { sentAtMs, answeredAtMs };
    };
    return { probe, close: client.close };
  }
}
