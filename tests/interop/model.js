// A scripted stand-in for the Anthropic Messages API, so that a real agent can finish a turn
// offline. It takes any key. The newest directive in the user's messages picks the reply:
//
//   MOCK_SHELL <command>     on a line of its own: calls the agent's shell tool, then finishes
//   MOCK_CALL <tool> <json>  calls that tool, then finishes
//   MOCK_HANG                never answers
//   MOCK_STATUS <code>       fails with that HTTP status
//
// Anything else gets the text "Done.".
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';

const DIRECTIVE = /^MOCK_(SHELL|CALL|HANG|STATUS) ?(.*)$/gm;
const USAGE = { input_tokens: 100, output_tokens: 10 };
const DONE = { type: 'text', text: 'Done.' };

function blocksOf({ content }) {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** The newest directive, unless a tool's result or a later prompt has followed it. */
function openDirective(messages) {
  const sinceReply = messages.slice(messages.findLastIndex((one) => one.role === 'assistant') + 1);
  const texts = sinceReply.flatMap(blocksOf).map((block) => block.text ?? '');
  const [, name, argument] = [...texts.join('\n').matchAll(DIRECTIVE)].at(-1) ?? [];
  return { name, argument };
}

function sendJson(response, status, value) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

function sendError(response, status, message) {
  sendJson(response, status, { type: 'error', error: { type: 'mock_error', message } });
}

function sendBlock(response, request, block) {
  const isTool = block.type === 'tool_use';
  const stop = { stop_reason: isTool ? 'tool_use' : 'end_turn' };
  const id = `msg_${randomUUID()}`;
  const message = { id, type: 'message', role: 'assistant', model: request.model, usage: USAGE };
  if (!request.stream) {
    sendJson(response, 200, { ...message, content: [block], ...stop });
    return;
  }
  const empty = isTool ? { ...block, input: {} } : { ...block, text: '' };
  const delta = isTool
    ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
    : { type: 'text_delta', text: block.text };
  const events = [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    { type: 'content_block_start', index: 0, content_block: empty },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: stop, usage: USAGE },
    { type: 'message_stop' },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(
    events.map((one) => `event: ${one.type}\ndata: ${JSON.stringify(one)}\n\n`).join(''),
  );
}

function answer(request, response, conversations) {
  // Side requests, such as naming the session, offer no tools.
  if (!request.tools?.length) {
    sendBlock(response, request, DONE);
    return;
  }
  conversations.push(JSON.stringify(request.messages));
  const { name, argument } = openDirective(request.messages);
  if (name === 'SHELL') {
    const call = { id: `toolu_${randomUUID()}`, name: 'Bash', input: { command: argument } };
    sendBlock(response, request, { type: 'tool_use', ...call });
  } else if (name === 'CALL') {
    const [, tool, json] = argument.match(/(\S+) (.*)/);
    const call = { id: `toolu_${randomUUID()}`, name: tool, input: JSON.parse(json) };
    sendBlock(response, request, { type: 'tool_use', ...call });
  } else if (name === 'STATUS') {
    sendError(response, Number(argument), 'scripted failure');
  } else if (name !== 'HANG') {
    sendBlock(response, request, DONE);
  }
}

/** Resolves to {url, conversations}: the messages of each request so far, as JSON text. */
export async function startModel() {
  const conversations = [];
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (request.method === 'POST' && /\/messages(\?|$)/.test(request.url)) {
      answer(JSON.parse(body), response, conversations);
    } else {
      sendError(response, 404, 'the stand-in has no such route');
    }
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, conversations };
}
