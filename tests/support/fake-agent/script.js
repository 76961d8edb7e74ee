// Runs the lines of a text that look like "@directive argument".
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { log, request, send, sharedFile, writeOutput } from './connection.js';
import { callTool } from './tools.js';

const POLL_MS = 10;
const PERMISSION_OPTIONS = [
  { optionId: 'yes', name: 'Allow', kind: 'allow_once' },
  { optionId: 'always', name: 'Always allow', kind: 'allow_always' },
  { optionId: 'no', name: 'Reject', kind: 'reject_once' },
];

function firstWordAndRest(text) {
  const [word, ...rest] = text.split(' ');
  return [word, rest.join(' ')];
}

function textContent(text) {
  return { type: 'text', text };
}

const DIRECTIVES = {
  say: (script, text) => script.chunk('agent_message_chunk', text),
  think: (script, text) => script.chunk('agent_thought_chunk', text),
  stream(script, count) {
    for (let number = 1; number <= Number(count); number++) {
      script.chunk('agent_message_chunk', `${number} `);
    }
  },
  huge: (script, bytes) => script.chunk('agent_message_chunk', 'x'.repeat(Number(bytes))),
  tool: (script, title) =>
    script.toolCall(title, 'read', () => ['completed', `result of ${title}`]),
  usage(script) {
    const cost = { amount: 0.25, currency: 'USD' };
    script.update({ sessionUpdate: 'usage_update', used: 110, size: 1000, cost });
    script.usage = { inputTokens: 200, outputTokens: 20, totalTokens: 220 };
  },
  update: (script, json) => script.update(JSON.parse(json)),
  write(script, argument) {
    const [file, text] = firstWordAndRest(argument);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `${text}\n`);
  },
  shell(script, command) {
    script.toolCall(command, 'execute', () => {
      const { status, stdout, stderr } = spawnSync('sh', ['-c', command], { encoding: 'utf8' });
      log('shell', { command, status, stdout, stderr });
      return [status === 0 ? 'completed' : 'failed', stdout + stderr];
    });
  },
  async ask(script, title) {
    const toolCall = {
      toolCallId: randomUUID(),
      title,
      kind: 'execute',
      rawInput: { command: title },
    };
    const params = { sessionId: script.sessionId, toolCall, options: PERMISSION_OPTIONS };
    const outcome = (await request('session/request_permission', params)).result?.outcome;
    log('permission', { title, outcome: outcome?.outcome, optionId: outcome?.optionId });
    script.skipsRest = !['yes', 'always'].includes(outcome?.optionId);
  },
  async request(script, argument) {
    const [method, json] = firstWordAndRest(argument);
    log('reply', { method, ...(await request(method, JSON.parse(json || '{}'))) });
  },
  async mcp(script, argument) {
    const [name, json] = firstWordAndRest(argument);
    const { result } = await callTool(name, JSON.parse(json || '{}'));
    log('mcp', { name, isError: result.isError, value: JSON.parse(result.content[0].text) });
  },
  wait(script, argument) {
    const gate = argument || 'gate';
    log('waiting', { gate });
    return script.until(() => fs.existsSync(sharedFile(`${gate}.released`)));
  },
  hang: (script) => script.until(() => false),
  sleep: (script, milliseconds) => sleep(Number(milliseconds)),
  'ignore-cancel'(script) {
    script.ignoresCancel = true;
  },
  'ignore-term'() {
    process.on('SIGTERM', () => log('SIGTERM'));
  },
  orphan() {
    const options = { detached: true, stdio: 'ignore' };
    log('orphan', { orphanPid: spawn('sh', ['-c', 'trap "" TERM; exec sleep 300'], options).pid });
  },
  stop(script, stopReason) {
    script.reply = { result: { stopReason } };
  },
  result(script, json) {
    script.reply = { result: JSON.parse(json) };
  },
  error(script, argument) {
    const [code, message] = firstWordAndRest(argument);
    script.reply = { error: { code: Number(code), message } };
  },
  exit: (script, status) => process.exit(Number(status)),
  kill: (script, signal) => process.kill(process.pid, signal || 'SIGKILL'),
  stdout: (script, text) => writeOutput(`${text}\n`),
  print: (script, file) => writeOutput(fs.readFileSync(file)),
  stderr: (script, text) => fs.writeSync(2, `${text}\n`),
  'close-stdout': () => fs.closeSync(1),
  endless() {
    for (;;) {
      writeOutput('x'.repeat(1 << 16));
    }
  },
};

export class Script {
  /** Replaces the usual reply to the request, and ends the script. */
  reply;
  usage;
  skipsRest = false;
  ignoresCancel = false;
  cancelled = false;

  constructor(text, sessionId) {
    this.sessionId = sessionId;
    this.steps = [...text.matchAll(/^\s*@([a-z-]+) ?(.*)$/gm)]
      .filter(([, name]) => Object.hasOwn(DIRECTIVES, name))
      .map(([, name, argument]) => ({ name, argument }));
  }

  async run() {
    for (const { name, argument } of this.steps) {
      if (this.reply || this.skipsRest || this.cancelled) {
        return;
      }
      await DIRECTIVES[name](this, argument);
    }
  }

  cancel() {
    this.cancelled = !this.ignoresCancel;
  }

  async until(condition) {
    while (!this.cancelled && !condition()) {
      await sleep(POLL_MS);
    }
  }

  update(update) {
    send({ method: 'session/update', params: { sessionId: this.sessionId, update } });
  }

  chunk(sessionUpdate, text) {
    this.update({ sessionUpdate, content: textContent(text) });
  }

  toolCall(title, kind, perform) {
    const toolCallId = randomUUID();
    const call = { toolCallId, title, kind, status: 'in_progress', rawInput: { title } };
    this.update({ sessionUpdate: 'tool_call', ...call });
    const [status, output] = perform();
    const content = [{ type: 'content', content: textContent(output) }];
    this.update({ sessionUpdate: 'tool_call_update', toolCallId, status, content });
  }
}
