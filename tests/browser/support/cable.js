import { once } from 'node:events';
import net from 'node:net';

/** A TCP relay to a stack's gateway, which a test can unplug. */
export async function startCable(t, stack) {
  const sockets = new Set();
  let plugged = true;
  const server = net.createServer((near) => {
    if (!plugged) {
      near.destroy();
      return;
    }
    const far = net.connect(stack.port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from
        .on('error', () => to.destroy())
        .on('close', () => to.destroy())
        .pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const unplug = () => {
    plugged = false;
    sockets.forEach((socket) => socket.destroy());
  };
  t.after(() => {
    unplug();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, unplug, plug: () => (plugged = true) };
}
