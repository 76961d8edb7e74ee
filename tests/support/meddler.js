// Stands between a client and a gateway, and changes what the gateway is told or the client hears.
import http from 'node:http';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';

function relay(gatewayUrl, request, body) {
  const text = body ? JSON.stringify(body) : '';
  const headers = { ...request.headers, 'content-length': Buffer.byteLength(text) };
  return new Promise((resolve, reject) => {
    const options = { method: request.method, headers };
    http
      .request(gatewayUrl + request.url, options, resolve)
      .on('error', reject)
      .end(text);
  });
}

/**
 * `meddle(call)` sees each request as {route, body, send}, where `route` is like "POST /tasks" with
 * "ID" for ids, and `send(body)` gives it to the gateway unseen. It may change `body`, or return
 * {status, body, headers} to answer in the gateway's place. Gives {url, routes}.
 */
export async function startMeddler(t, gatewayUrl, meddle = () => {}) {
  const routes = [];
  const serve = async (request, response) => {
    const text = String(await buffer(request));
    const path = request.url.replace(/^\/api\/v1|\?.*/g, '').replace(/[0-9a-f-]{36}/g, 'ID');
    const send = async (body) => JSON.parse(await buffer(await relay(gatewayUrl, request, body)));
    const call = { route: `${request.method} ${path}`, body: text && JSON.parse(text), send };
    routes.push(call.route);
    const own = await meddle(call);
    if (own) {
      response.writeHead(own.status, own.headers).end(JSON.stringify(own.body));
      return;
    }
    const reply = await relay(gatewayUrl, request, call.body);
    response.on('close', () => reply.destroy());
    reply.on('error', () => response.destroy());
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  };
  const server = http.createServer((request, response) =>
    serve(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, routes };
}
