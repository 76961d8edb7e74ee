// The least client of the Agent Client Protocol. It validates nothing.
import { spawn } from 'node:child_process';

const INITIALIZE = 1;
const NEW_SESSION = 2;
const PROMPT = 3;

// A copy, because reading process.env for each child is slow.
const env = { AGENT_LOG: process.env.AGENT_LOG };

/** Runs one turn in a new child process, and resolves to the reply once that process is gone. */
export function runAgent(file, text) {
  return new Promise((resolve, reject) => {
    const child = spawn(file, [], { env, stdio: ['pipe', 'pipe', 'inherit'] });
    const request = (id, method, params) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    let partial = '';
    let reply = '';
    let stopReason;

    function receive({ id, method, params, result }) {
      if (method === 'session/update') {
        reply += params.update.content.text;
      } else if (id === INITIALIZE) {
        request(NEW_SESSION, 'session/new', { cwd: '/', mcpServers: [] });
      } else if (id === NEW_SESSION) {
        const prompt = [{ type: 'text', text }];
        request(PROMPT, 'session/prompt', { sessionId: result.sessionId, prompt });
      } else {
        stopReason = result.stopReason;
        child.stdin.end();
      }
    }

    child.stdout.setEncoding('utf8').on('data', (piece) => {
      const lines = (partial + piece).split('\n');
      partial = lines.pop();
      lines.forEach((line) => receive(JSON.parse(line)));
    });
    child.stdin.on('error', reject);
    child.on('error', reject);
    child.on('close', () =>
      stopReason === 'end_turn' ? resolve(reply) : reject(new Error('the agent ended mid-turn')),
    );
    request(INITIALIZE, 'initialize', { protocolVersion: 1, clientCapabilities: {} });
  });
}
