import { program } from './paths.js';
import { Program } from './processes.js';
import { matches, waitFor } from './wait.js';

/** Sends whatever a test says to an engine's port, under any name, with a launcher's key file. */
export class BusClient extends Program {
  constructor(address, name, keyFile) {
    super(program('../support/bus-client'), [address, name, keyFile]);
  }

  static async connect(t, ...args) {
    const client = new BusClient(...args);
    t.after(() => client.signal('SIGKILL'));
    await client.waitForOutput(/^connected/);
    return client;
  }

  /** A BigInt in the envelope is sent as a number. */
  send(envelope) {
    const mark = (_, value) => (typeof value === 'bigint' ? `bigint:${value}` : value);
    this.write(`${JSON.stringify(envelope, mark).replace(/"bigint:(\d+)"/g, '$1')}\n`);
  }

  /** The messages that have come in one field of the envelopes, such as `hellos`. */
  received(field) {
    const lines = this.stdout.split('\n').slice(0, -1);
    return lines.filter((line) => line.startsWith('{')).flatMap((line) => JSON.parse(line)[field]);
  }

  /** Says hello, as a launcher would, until such a message has come. */
  waitForMessage(field, pattern = {}) {
    const probe = () => {
      this.send({ hellos: [{ service: 'launcher' }] });
      return this.received(field).find((message) => matches(message, pattern));
    };
    return waitFor(`one of the ${field}`, probe, { explain: () => this.output });
  }
}
