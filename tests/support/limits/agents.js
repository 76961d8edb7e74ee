// Trials of what goes to agents and comes from them, and of the work in their checkouts.
import fs from 'node:fs';
import path from 'node:path';

import { Checkouts } from '../checkouts.js';
import { keys } from '../fake-terminal.js';
import { Repository } from '../git.js';
import { temporaryFolder, uniqueName } from '../paths.js';
import { waitFor } from '../wait.js';
import { ACCEPTED, filled, letters, listOf, outcomeOf } from './trial.js';

const lineOf = (message) => `${JSON.stringify(message)}\n`;
const updateOf = (update) => lineOf({ method: 'session/update', params: { update } });
const verdictOf = (task) => task.status_summary?.active_error?.cause ?? ACCEPTED;
const keptIf = (isWhole) => (isWhole ? ACCEPTED : 'cut');

export function agentTrials(stack, { api, agent }) {
  const folder = temporaryFolder('output');
  function startPrinting(output, more = '') {
    const file = path.join(folder, uniqueName('output'));
    fs.writeFileSync(file, output);
    return stack.launch(agent, `@print ${file}\n${more}`);
  }
  const print = async (output) => api.waitUntilSettled((await startPrinting(output)).id);

  /** `pick` finds the text in the transcript's last message. */
  const ofText = (updateWith, pick) => ({
    async attempt(size) {
      const task = await print(updateOf(updateWith(letters(size))));
      const kept = pick((await api.messages(task.id)).at(-1));
      return kept === letters(size) ? ACCEPTED : kept.match(/\d+ more bytes are left out/)[0];
    },
  });
  const toolCall = (fields) => ({ sessionUpdate: 'tool_call', toolCallId: 'call', ...fields });

  async function ask(requestCount, optionCount) {
    const options = listOf(optionCount, (i) => ({ optionId: `o${i}`, kind: 'allow_once' }));
    const request = (i) => ({
      id: `r${i}`,
      method: 'session/request_permission',
      params: { options },
    });
    const task = await startPrinting(listOf(requestCount, request).map(lineOf).join(''));
    await api.waitForTask(task.id, { workflow_step_name: 'Review' });
    return api.messages(task.id, 'permission');
  }

  async function compose(size) {
    const instant = await stack.addInstantAgent({ logsText: false });
    const prompt = '{{task_prompt}}'.repeat(8) + letters(size % 8);
    const steps = [{ name: 'Work', prompt }];
    const { id } = await api.post('/workflows', { name: uniqueName('long'), steps });
    const task = await stack.launch(instant, letters(Math.floor(size / 8)), { workflow_id: id });
    return verdictOf(await api.waitUntilSettled(task.id));
  }

  let calls;
  async function readPage(limit) {
    calls ??= await print(
      listOf(limit + 1, (i) => updateOf(toolCall({ toolCallId: `${i}` }))).join(''),
    );
    const { messages } = await api.get(`/tasks/${calls.id}/messages?limit=${limit}`);
    return keptIf(messages.length === limit);
  }

  return {
    'A list: items in a page': { attempt: readPage },
    "A prompt: with the workflow's and the step's around it": { attempt: compose },
    "An agent's output: a line": {
      long: true,
      async attempt(size) {
        const content = { type: 'text', text: '…' };
        const line = updateOf({ sessionUpdate: 'agent_message_chunk', content });
        return verdictOf(await print(filled(line, size + 1)));
      },
    },
    "An agent's output: JSON values in a line": {
      attempt: async (count) => verdictOf(await print(lineOf({ a: listOf(count - 1, () => 0) }))),
    },
    "An agent's output: a tool call's input or output": ofText(
      (rawOutput) => toolCall({ rawOutput }),
      (message) => message.tool_call.output,
    ),
    "An agent's output: a tool call's title": ofText(
      (title) => toolCall({ title }),
      (message) => message.tool_call.title,
    ),
    "An agent's output: a plan": ofText(
      (content) => ({ sessionUpdate: 'plan_update', plan: { content } }),
      (message) => message.text,
    ),
    "An agent's output: a notice": ofText(
      (title) => ({ sessionUpdate: 'notice', title }),
      (message) => message.text,
    ),
    "An agent's output: open requests for permission": {
      attempt: async (count) => keptIf((await ask(count, 1)).length === count),
    },
    "An agent's output: options in one": {
      attempt: async (count) => keptIf((await ask(1, count))[0].options.length === count),
    },
  };
}

export async function terminalTrials(stack, { api }) {
  const addProgram = (command) =>
    api.post('/agent-profiles', {
      name: uniqueName('terminal'),
      kind: 'passthrough',
      command,
      quiet_ms: 50,
    });
  const ofProgram = (command) => ({
    async attempt(size) {
      const task = await stack.launch(await addProgram(command), letters(size));
      return verdictOf(await api.waitUntilSettled(task.id));
    },
  });
  const drain = ['sh', '-c', 'stty raw -echo; echo ready; exec cat >/dev/null', '{{prompt}}'];
  const open = await stack.launch(await addProgram(drain), 'Go.');
  await api.waitUntilSettled(open.id);
  const type = (body) => outcomeOf(api.request('POST', `/tasks/${open.id}/terminal`, body));
  await waitFor('the terminal to take keys', async () => (await type(keys('x'))) === ACCEPTED);
  return {
    'A prompt: as an argument of a terminal program': ofProgram(['echo', '{{prompt}}']),
    'A prompt: a line, for a terminal in line mode': ofProgram(['sh', '-c', 'echo go; exec cat']),
    'A terminal: keys in a request': { attempt: (size) => type(keys(letters(size))) },
    'A terminal: columns or rows': { attempt: (columns) => type({ columns, rows: 24 }) },
  };
}

export async function checkoutTrials(stack, { api }) {
  const checkouts = await Checkouts.on(stack);
  const origin = Repository.origin();
  const repository = await stack.addRepository(origin.url, { github: 'team/app' });
  const { task, checkout } = await checkouts.run({ repository });
  const post = (route, body, further) =>
    outcomeOf(api.request('POST', `/tasks/${task.id}/${route}`, body), further);
  function commit(fields) {
    checkout.write({ counter: uniqueName('change') });
    const author = { author_name: 'Author', author_email: 'author@example.com' };
    return post('commit', { message: 'Change', ...author, ...fields });
  }
  // The stand-in for GitHub does not have this repository.
  const open = (fields) => post('pull-requests', fields, /"status":(?!400)/);

  async function diff(size) {
    checkout.write({ long: `${letters(size)}\n` });
    const { truncated } = await api.get(`/tasks/${task.id}/diff?path=long`);
    return truncated ? 'truncated' : ACCEPTED;
  }

  async function change(count) {
    const fresh = await checkouts.run({ repository });
    fresh.checkout.write(Object.fromEntries(listOf(count, (i) => [`many/${i}`, 'same\n'])));
    const [{ truncated }] = (await api.get(`/tasks/${fresh.task.id}/changes`)).checkouts;
    return truncated ? 'truncated' : ACCEPTED;
  }

  return {
    "A checkout: a commit's message": { attempt: (size) => commit({ message: letters(size) }) },
    "A checkout: an author's name or address": {
      attempt: (size) => commit({ author_name: letters(size) }),
    },
    'A checkout: commits in have': {
      attempt: (count) => post('bundle', { have: listOf(count, (i) => `${i}`.padEnd(40, 'f')) }),
    },
    'A checkout: a diff': { margin: 512, attempt: diff },
    'A checkout: changed files listed': { long: true, attempt: change },
    'A pull request: title': { attempt: (count) => open({ title: 'é'.repeat(count) }) },
    'A pull request: body': { attempt: (count) => open({ body: 'é'.repeat(count) }) },
  };
}
