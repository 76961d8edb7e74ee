// Trials of what the API takes: requests, tasks and the configuration.
import { uniqueName } from '../paths.js';
import { filled, growing, letters, listOf, mapOf, outcomeOf } from './trial.js';

const NO_SUCH_ID = '00000000-0000-7000-8000-000000000000';
const URL = 'http://127.0.0.1:1/…';

export function requestTrials({ api }) {
  const mcp = (body) => outcomeOf(api.fetch('POST', '/mcp', body));
  const ping = (id) => ({ jsonrpc: '2.0', id, method: 'ping' });
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  return {
    'A request: body': {
      attempt: (size) =>
        outcomeOf(api.request('POST', '/tasks', filled('{"description":"…"}', size))),
    },
    'A request: line and headers': {
      margin: 2048,
      attempt: (size) => outcomeOf(api.request('GET', '/me', undefined, { x: letters(size) })),
    },
    'A request: JSON values': {
      attempt: (count) =>
        outcomeOf(
          api.request('POST', '/tasks', { title: Array(count - 1).fill(0) }),
          /takes a string/,
        ),
    },
    'A request: nesting of JSON': {
      attempt: (depth) =>
        outcomeOf(
          api.request('POST', '/tasks', `{"title":${nested(depth - 1)}}`),
          /takes a string/,
        ),
    },
    'A request: messages in an MCP batch': { attempt: (count) => mcp(listOf(count, ping)) },
  };
}

export async function taskTrials(stack, { api, agent, repository }) {
  const post = (route, body) => outcomeOf(api.request('POST', route, body));
  const create = (fields) => post('/tasks', { title: 'A task', ...fields });
  const row = (index) => ({ repository_id: repository.id, base_branch: `branch-${index}` });
  const busy = await stack.launch(agent, '@hang');
  await api.waitForTask(busy.id, { state: 'running' });
  const crowded = await api.post('/tasks', { title: 'Crowded' });
  const instant = await stack.addInstantAgent();
  const addSession = async () => {
    const start = { agent_profile_id: instant.id, new_session: true, text: 'Go.' };
    const outcome = await post(`/tasks/${crowded.id}/start`, start);
    await api.waitUntilSettled(crowded.id);
    return outcome;
  };
  return {
    'A task: title': { attempt: (size) => create({ title: letters(size) }) },
    'A task: external_id': { attempt: (size) => create({ external_id: letters(size) }) },
    'A task: repositories': { attempt: (count) => create({ repositories: listOf(count, row) }) },
    'A task: name of a branch': {
      attempt: (size) => create({ repositories: [{ ...row(0), base_branch: letters(size) }] }),
    },
    'A task: messages that wait': {
      // The prompt of the turn that hangs has had no answer, so it counts.
      attempt: growing(() => post(`/tasks/${busy.id}/messages`, { text: 'More.' }), 1),
    },
    'A task: sessions': { long: true, attempt: growing(addSession) },
  };
}

function addProfile(api, fields) {
  const profile = { name: uniqueName('unused'), command: ['true'], ...fields };
  return outcomeOf(api.request('POST', '/agent-profiles', profile));
}

export function configurationTrials({ api }) {
  const add = (route, fields) =>
    outcomeOf(api.request('POST', route, { name: uniqueName('name'), ...fields }));
  const profile = (constant, fieldsOf) => ({
    constant,
    attempt: (size) => addProfile(api, fieldsOf(size)),
  });
  const repository = (constant, fieldsOf) => ({
    constant,
    attempt: (size) => add('/repositories', { url: '/nowhere', ...fieldsOf(size) }),
  });
  return {
    'Any object: name': {
      constant: 'MAX_NAME_BYTES',
      attempt: (size) => add('/workspaces', { name: letters(size) }),
    },
    'Any object: URL of a webhook or plugin view': {
      constant: 'MAX_URL_BYTES',
      attempt: (size) => add('/plugin-views', { url: filled(URL, size) }),
    },
    'A repository: url': repository('', (size) => ({ url: filled(URL, size) })),
    'A repository: setup_command': repository('MAX_SETUP_COMMAND_BYTES', (size) => ({
      setup_command: letters(size),
    })),
    'A repository: name of its credential': repository('', (size) => ({
      url: filled(URL, 30),
      credential: letters(size),
    })),
    'An agent profile: items in command, env or env_from': profile('', (count) => ({
      command: listOf(count, String),
      env: mapOf(count, 'value'),
    })),
    'An agent profile: the program': profile('MAX_PROGRAM_BYTES', (size) => ({
      command: [letters(size)],
    })),
    'An agent profile: an argument or a variable': profile('MAX_VALUE_BYTES', (size) => ({
      env: { NAME: letters(size) },
    })),
    "An agent profile: model, mode, ready_pattern or a variable's name": profile(
      'MAX_LINE_BYTES',
      (size) => ({ model: letters(size) }),
    ),
    'An agent profile: description': profile('MAX_DESCRIPTION_BYTES', (size) => ({
      description: letters(size),
    })),
    'An agent profile: labels': profile('', (count) => ({ labels: listOf(count, String) })),
    'An agent profile: a label': profile('', (size) => ({ labels: [letters(size)] })),
    'An agent profile: idle_timeout_s': profile('MAX_IDLE_TIMEOUT_S', (seconds) => ({
      idle_timeout_s: seconds,
    })),
    'An agent profile: quiet_ms': {
      constant: 'MAX_QUIET_MS',
      scale: 1000,
      attempt: (ms) => addProfile(api, { kind: 'passthrough', quiet_ms: ms }),
    },
  };
}

export async function operationTrials({ api }) {
  const post = (route, body, further) => outcomeOf(api.request('POST', route, body), further);
  const { id: workspace_id } = await api.post('/workspaces', { name: uniqueName('held') });
  const hook = () => ({ name: uniqueName('hook'), url: filled(URL, 30), disabled: true });
  const { id: hookId } = await api.post('/webhooks', hook());
  const retry = (body) => post(`/ops/incidents/${NO_SUCH_ID}/retry`, body, /"not_found"/);
  return {
    'Operations: webhooks': { attempt: growing(() => post('/webhooks', hook()), 1) },
    "Operations: overlap_s of a webhook's secrets": {
      constant: 'MAX_OVERLAP_S',
      attempt: (overlap_s) => post(`/webhooks/${hookId}/rotate-secret`, { overlap_s }),
    },
    'Operations: reason for a pause, drain or limit': {
      constant: 'MAX_REASON_BYTES',
      attempt: (size) => post('/ops/pause', { workspace_id, reason: letters(size) }),
    },
    'Operations: max_live_agents': {
      constant: 'MAX_LIVE_AGENTS',
      attempt: (max_live_agents) => post('/ops/limit', { workspace_id, max_live_agents }),
    },
    "Operations: rate_per_s of an incident's retry": {
      constant: 'MAX_RATE_PER_S',
      attempt: (rate_per_s) => retry({ rate_per_s }),
    },
    'Operations: external_id of that retry': {
      constant: 'MAX_EXTERNAL_ID_BYTES',
      attempt: (size) => retry({ external_id: letters(size) }),
    },
    'Operations: uses of a join token': {
      constant: 'MOST_USES',
      attempt: (max_uses) => post('/ops/join-tokens', { max_uses }),
    },
    'Operations: life of a join token': {
      attempt: (expires_in_s) => post('/ops/join-tokens', { expires_in_s }),
    },
  };
}
