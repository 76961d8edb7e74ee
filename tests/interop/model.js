// A scripted stand-in for a model's provider, so that a real agent can finish a turn offline. It
// takes any key. The last directive of the newest prompt, on a line of its own, picks the reply:
//
//   MOCK_WRITE <file> <text>   calls the agent's tool for writing files, then finishes
//   MOCK_SHELL <command>       calls its shell tool, then finishes
//   MOCK_CALL <tool> <json>    calls the tool whose name ends so, then finishes
//   MOCK_HANG                  never answers
//   MOCK_EMPTY                 answers with no text, each time that it is asked
//
// MOCK_DONE, or no directive, gets the text "Done.".
import { once } from 'node:events';
import http from 'node:http';

import { MODEL_APIS, sendJson } from './model-apis.js';

const DIRECTIVE = /^MOCK_(WRITE|SHELL|CALL|HANG|EMPTY|DONE) ?(.*)$/gm;
const DONE = { text: 'Done.' };

// The input of each agent's tools, by their names.
const SHELLS = {
  Bash: (command) => ({ command }),
  // Codex asks only when its model wants to leave the sandbox.
  exec_command: (cmd) => ({ cmd, sandbox_permissions: 'require_escalated', justification: 'Go?' }),
  run_shell_command: (command) => ({ command }),
  bash: (command) => ({ command, description: 'Runs a command' }),
};
const WRITERS = {
  Write: (file, content) => ({ file_path: file, content }),
  // Codex takes a patch that is given to its shell tool as an edit.
  exec_command: (file, content) => ({
    cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${file}\n+${content}*** End Patch\nEOF`,
  }),
  write_file: (file, content) => ({ file_path: file, content }),
  write: (filePath, content) => ({ filePath, content }),
};

function textsOf(value) {
  if (typeof value === 'string') {
    return [value];
  }
  if (Array.isArray(value)) {
    return value.flatMap(textsOf);
  }
  return textsOf(value.text ?? value.parts ?? (value.role && value.content) ?? []);
}

/** None once the model has replied to the prompt, as it does with a tool call. */
function openDirective(api, history) {
  const texts = textsOf(history.slice(history.findLastIndex(api.isReply) + 1));
  const [, name, argument] = [...texts.join('\n').matchAll(DIRECTIVE)].at(-1) ?? [];
  return { name, argument };
}

function callOneOf(inputs, tools, ...args) {
  const tool = tools.find(({ name }) => Object.hasOwn(inputs, name));
  return tool ? { tool, input: inputs[tool.name](...args) } : { text: 'I have no such tool.' };
}

function chooseReply({ name, argument = '' }, tools) {
  const [, first, rest] = argument.match(/(\S*) ?(.*)/);
  if (name === 'WRITE') {
    return callOneOf(WRITERS, tools, first, `${rest}\n`);
  }
  if (name === 'SHELL') {
    return callOneOf(SHELLS, tools, argument);
  }
  if (name === 'CALL') {
    const tool = tools.find((one) => one.name.endsWith(first));
    return tool ? { tool, input: JSON.parse(rest) } : { text: 'I have no such tool.' };
  }
  return name === 'EMPTY' ? { text: '' } : DONE;
}

function sendError(response, code, message) {
  sendJson(response, code, { type: 'error', error: { type: 'mock_error', code, message } });
}

class Model {
  url;
  /** The messages of each request so far, as JSON text. */
  conversations = [];
  /** The whole of the latest, with its instructions. */
  lastRequest;
  /** While it is set, every prompt fails with this HTTP status. */
  outage;

  async answer(request, response) {
    const [path] = request.url.split('?');
    const api = MODEL_APIS.find((one) => one.path.test(path));
    const text = Buffer.concat(await request.toArray()).toString();
    if (!api || request.method !== 'POST') {
      sendError(response, 404, 'the stand-in has no such route');
      return;
    }
    const body = JSON.parse(text);
    const tools = api.tools(body);
    // Side requests, such as naming the session, offer no tools.
    if (tools.length === 0) {
      api.send(response, DONE, body, path);
      return;
    }
    this.lastRequest = text;
    this.conversations.push(JSON.stringify(api.history(body)));
    const directive = openDirective(api, api.history(body));
    if (this.outage) {
      sendError(response, this.outage, this.outage === 401 ? api.refusedKey : 'scripted failure');
    } else if (directive.name !== 'HANG') {
      api.send(response, chooseReply(directive, tools), body, path);
    }
  }
}

export async function startModel() {
  const model = new Model();
  const server = http.createServer((request, response) => {
    // An agent that is stopped may leave in the middle of a request.
    model.answer(request, response).catch((error) => response.destroy(error));
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
