// The four model APIs that the agents speak. Each reads a request, and writes a reply that is
// either {text} or {tool, input}.
import { randomUUID } from 'node:crypto';

const newId = (prefix) => `${prefix}_${randomUUID()}`;

export function sendJson(response, status, value) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

function sendEvents(response, events, trailer = '') {
  const show = (one) => `${one.type ? `event: ${one.type}\n` : ''}data: ${JSON.stringify(one)}\n\n`;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map(show).join('') + trailer);
}

const anthropicMessages = {
  path: /\/messages$/,
  refusedKey: 'invalid x-api-key',
  history: (body) => body.messages,
  tools: (body) => body.tools ?? [],
  isReply: (item) => item.role === 'assistant',
  send(response, { text, tool, input }, body) {
    const usage = { input_tokens: 100, output_tokens: 10 };
    const stop = { stop_reason: tool ? 'tool_use' : 'end_turn' };
    const id = newId('msg');
    const message = { id, type: 'message', role: 'assistant', model: body.model, usage };
    const block = tool
      ? { type: 'tool_use', id: newId('toolu'), name: tool.name, input }
      : { type: 'text', text };
    if (!body.stream) {
      sendJson(response, 200, { ...message, content: [block], ...stop });
      return;
    }
    const empty = tool ? { ...block, input: {} } : { ...block, text: '' };
    const delta = tool
      ? { type: 'input_json_delta', partial_json: JSON.stringify(input) }
      : { type: 'text_delta', text };
    sendEvents(response, [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: empty },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: stop, usage },
      { type: 'message_stop' },
    ]);
  },
};

const openaiChat = {
  path: /\/chat\/completions$/,
  refusedKey: 'Incorrect API key provided',
  history: (body) => body.messages,
  tools: (body) => (body.tools ?? []).map((tool) => tool.function),
  isReply: (item) => item.role === 'assistant',
  send(response, { text, tool, input }, body) {
    const head = { id: newId('chat'), created: 0, model: body.model };
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
    const delta = { role: 'assistant', content: text ?? null };
    if (tool) {
      const call = { name: tool.name, arguments: JSON.stringify(input) };
      delta.tool_calls = [{ index: 0, id: newId('call'), type: 'function', function: call }];
    }
    const last = { index: 0, delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' };
    const chunks = [
      { ...head, choices: [{ index: 0, delta }] },
      { ...head, choices: [last], usage },
    ];
    sendEvents(response, chunks, 'data: [DONE]\n\n');
  },
};

const openaiResponses = {
  path: /\/responses$/,
  refusedKey: 'Incorrect API key provided',
  history: (body) => body.input,
  tools: (body) =>
    (body.tools ?? [])
      .flatMap((tool) => tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ?? tool)
      .filter((tool) => tool.name),
  isReply: (item) => item.role === 'assistant' || item.type === 'function_call',
  send(response, { text, tool, input }) {
    const id = newId('resp');
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
    const events = [{ type: 'response.created', response: { id } }];
    let item;
    if (tool) {
      const call = { name: tool.name, namespace: tool.namespace, arguments: JSON.stringify(input) };
      item = { type: 'function_call', call_id: newId('call'), ...call };
    } else {
      const content = [{ type: 'output_text', text }];
      item = { type: 'message', id: newId('msg'), role: 'assistant', content };
      events.push(
        { type: 'response.output_item.added', output_index: 0, item: { ...item, content: [] } },
        { type: 'response.output_text.delta', output_index: 0, item_id: item.id, delta: text },
      );
    }
    events.push(
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id, usage } },
    );
    sendEvents(response, events);
  },
};

const gemini = {
  path: /:(streamG|g)enerateContent$/,
  refusedKey: 'API key not valid. Please pass a valid API key.',
  history: (body) => body.contents,
  tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []),
  isReply: (item) => item.role === 'model',
  send(response, { text, tool, input }, body, path) {
    const part = tool ? { functionCall: { name: tool.name, args: input } } : { text };
    const answer = {
      candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
    };
    if (path.includes(':stream')) {
      sendEvents(response, [answer]);
    } else {
      sendJson(response, 200, answer);
    }
  },
};

export const MODEL_APIS = [anthropicMessages, openaiChat, openaiResponses, gemini];
