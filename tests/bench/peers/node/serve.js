// The process's side of ../front.js.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';

export const configuration = JSON.parse(process.argv[2]);

function respond(response, status, value) {
  const body = JSON.stringify(value);
  response.writeHead(status, { 'content-length': Buffer.byteLength(body) });
  response.end(body);
}

/** `create(task)` resolves once the task is durable. */
export function serve(board, create) {
  async function post(response, body) {
    try {
      const task = { id: randomUUID(), text: JSON.parse(body).prompt };
      await create(task);
      respond(response, 201, { id: task.id });
    } catch (error) {
      respond(response, 500, { error: String(error) });
    }
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    if (request.method === 'POST') {
      let body = '';
      request.on('data', (piece) => (body += piece)).on('end', () => post(response, body));
    } else {
      respond(response, 200, board.countFinished());
    }
  });
  server.listen(0, '127.0.0.1', () => console.log(`port ${server.address().port}`));
  // Stdin ends with the benchmark.
  process.stdin.on('end', () => process.exit()).resume();
}
