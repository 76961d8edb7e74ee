import { randomInt } from 'node:crypto';
import net from 'node:net';

import { waitFor } from './wait.js';

// Below the kernel's ephemeral range, so that no outgoing connection takes a chosen port.
const PORT_RANGE = [12_000, 32_000];

/** The listening server, or nothing if the address is taken. */
function tryToListen(address) {
  return new Promise((resolve) => {
    const server = net.createServer().unref();
    server.once('error', () => resolve(undefined));
    server.listen(address, () => resolve(server));
  });
}

/**
 * Makes a free port this process's own until it exits. Test files run side by side, and a port is
 * unbound until its server starts and during each restart. So the claim is a name among the
 * abstract sockets, which one process at a time can hold.
 */
export async function claimPort(port) {
  if (!(await tryToListen({ path: `\0slipway-test-port-${port}` }))) {
    return false;
  }
  const probe = await tryToListen({ port, host: '127.0.0.1' });
  if (probe) {
    await new Promise((resolve) => probe.close(resolve));
  }
  return Boolean(probe);
}

/** The first of `count` consecutive ports on loopback, which no other test will be given. */
export function freePorts(count = 1) {
  return waitFor('free ports', async () => {
    const first = randomInt(...PORT_RANGE);
    const claims = Array.from({ length: count }, (_, i) => claimPort(first + i));
    return (await Promise.all(claims)).every(Boolean) && first;
  });
}
