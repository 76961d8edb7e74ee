// The fake agent's links to the outside: JSON-RPC on stdio, and the folder shared with its test.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';

// Read once, since a test may delete the folder.
const STARTING_FOLDER = process.cwd();

const pendingRequests = new Map();
let nextRequestId = 0;

export function sharedFile(name) {
  return path.join(process.env.FAKE_AGENT_DIR, name);
}

export function log(event, fields = {}) {
  const entry = { event, pid: process.pid, cwd: STARTING_FOLDER, time: Date.now(), ...fields };
  fs.appendFileSync(sharedFile('log.jsonl'), `${JSON.stringify(entry)}\n`);
}

/** Blocks until all is written, so that an exit straight afterwards loses nothing. */
export function writeOutput(text) {
  let rest = Buffer.from(text);
  while (rest.length > 0) {
    try {
      rest = rest.subarray(fs.writeSync(1, rest));
    } catch (error) {
      if (error.code !== 'EAGAIN') {
        throw error;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function send(message) {
  writeOutput(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
}

/** Resolves to the client's whole reply. */
export function request(method, params) {
  const id = nextRequestId++;
  send({ id, method, params });
  return new Promise((resolve) => pendingRequests.set(id, resolve));
}

export function listen(onCall, onEnd) {
  const lines = readline.createInterface({ input: process.stdin });
  lines.on('close', onEnd).on('line', (line) => {
    const message = JSON.parse(line);
    if (message.method) {
      onCall(message);
    } else {
      pendingRequests.get(message.id)?.(message);
    }
  });
}
