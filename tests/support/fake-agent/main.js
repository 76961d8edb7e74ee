// An ACP agent that does what its test scripts, and logs all that it is asked.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';

import { listen, log, send, sharedFile } from './connection.js';
import { Script } from './script.js';
import { takeServers } from './tools.js';

const {
  on = {},
  resume = 'resume',
  modes = [],
  models = [],
  legacySettings = false,
  mcpOverHttp = false,
  ignoreEndOfInput = false,
  sessionEnvironment = false,
  signIn,
  signInToLoad = false,
  agentInfo,
} = JSON.parse(fs.readFileSync(sharedFile('behaviour.json'), 'utf8'));

const choices = { mode: modes, model: models };
const chosen = { mode: modes[0], model: models[0] };
const canResume = resume === 'resume' || resume === 'both';
const canLoad = resume === 'load' || resume === 'both';
let turn;
let isAuthenticated = false;

function refusal(code, message) {
  return { error: { code, message } };
}

function configOptions() {
  return Object.entries(choices)
    .filter(([, values]) => values.length > 0)
    .map(([category, values]) => ({
      id: category,
      name: category,
      category,
      type: 'select',
      currentValue: chosen[category],
      options: values.map((value) => ({ value, name: value })),
    }));
}

function sessionSettings() {
  if (!legacySettings) {
    return { configOptions: configOptions() };
  }
  const availableModes = modes.map((id) => ({ id, name: id }));
  const availableModels = models.map((modelId) => ({ modelId, name: modelId }));
  return {
    modes: chosen.mode && { currentModeId: chosen.mode, availableModes },
    models: chosen.model && { currentModelId: chosen.model, availableModels },
  };
}

function choose(category, value) {
  if (!choices[category]?.includes(value)) {
    return refusal(-32602, `unknown ${category}`);
  }
  chosen[category] = value;
  return { result: legacySettings ? {} : sessionSettings() };
}

function reopen(sessionId) {
  const isKnown = fs.existsSync(sharedFile(`${sessionId}.session`));
  return isKnown ? { result: sessionSettings() } : refusal(-32002, 'unknown session');
}

function promptText(params) {
  return params.prompt.map((block) => block.text ?? '').join('');
}

// Each gives the reply, or nothing if this agent lacks the method.
const METHODS = {
  initialize() {
    const sessionCapabilities = canResume ? { resume: {} } : {};
    const agentCapabilities = {
      loadSession: canLoad,
      sessionCapabilities,
      mcpCapabilities: { http: mcpOverHttp },
      auth: signIn && { status: {} },
      _meta: sessionEnvironment ? { slipway: { sessionEnvironment } } : undefined,
    };
    return { result: { protocolVersion: 1, agentInfo, agentCapabilities, authMethods: [] } };
  },
  'auth/status': () => signIn && { result: { state: signIn } },
  authenticate() {
    isAuthenticated = true;
    return { result: {} };
  },
  'session/new'() {
    const sessionId = randomUUID();
    fs.writeFileSync(sharedFile(`${sessionId}.session`), '');
    return { result: { sessionId, ...sessionSettings() } };
  },
  'session/resume': ({ sessionId }) => canResume && reopen(sessionId),
  'session/load'({ sessionId }, script) {
    if (signInToLoad && !isAuthenticated) {
      return refusal(-32000, 'Authentication required');
    }
    if (canLoad) {
      script.chunk('user_message_chunk', 'replayed question');
      script.chunk('agent_message_chunk', 'replayed answer');
    }
    return canLoad && reopen(sessionId);
  },
  'session/set_config_option': ({ configId, value }) => !legacySettings && choose(configId, value),
  'session/set_mode': ({ modeId }) => choose('mode', modeId),
  'session/set_model': ({ modelId }) => choose('model', modelId),
  'session/prompt'(params, script) {
    if (script.steps.length === 0) {
      script.chunk('agent_message_chunk', `You said: ${promptText(params)}`);
    }
    const stopReason = script.cancelled ? 'cancelled' : 'end_turn';
    return { result: { stopReason, usage: script.usage } };
  },
  'session/cancel': () => turn?.cancel(),
};

async function answer({ id, method, params = {} }) {
  const text = method === 'session/prompt' ? promptText(params) : undefined;
  log(method, { params, text, ...chosen });
  takeServers(params.mcpServers);
  if (sessionEnvironment && params.cwd) {
    process.chdir(params.cwd);
    Object.assign(process.env, params._meta?.slipway?.env);
  }
  const script = new Script(`${on[method] ?? ''}\n${text ?? ''}`, params.sessionId);
  if (text !== undefined) {
    turn = script;
  }
  await script.run();
  const reply = script.reply ?? METHODS[method]?.(params, script);
  if (id !== undefined) {
    send({ id, ...(reply || refusal(-32601, 'Method not found')) });
  }
}

function onEndOfInput() {
  log('end-of-input');
  if (!ignoreEndOfInput) {
    process.exit(0);
  }
  // Long enough for any test, and no survivor for ever if Slipway fails to kill it.
  setTimeout(() => process.exit(0), 300_000);
}

log('start', { env: process.env, argv: process.argv.slice(2) });
await new Script(on.start ?? '').run();
listen(answer, onEndOfInput);
