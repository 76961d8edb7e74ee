// What every agent with a built-in profile must do. Each scenario gets {agent, model, stack, api}.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  Repository,
  program,
  startStack,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';
import { startModel } from './model.js';
import {
  cloneProject,
  descendantsOf,
  failureOf,
  finish,
  launch,
  snapshot,
  startRun,
  withAgent,
} from './setting.js';

const QUIET_PROBES = 15;

/** Starts a run whose command leaves a mark outside the checkout, and waits for the question. */
async function runUntilAsked(stack, command) {
  const mark = path.join(temporaryFolder(), 'ran');
  // In the open, a path outside the checkout makes OpenCode ask a second question.
  const prompt = `Work.\nMOCK_SHELL ${command} && sh -c 'touch ${mark}'`;
  const started = await startRun(stack, cloneProject(), [prompt]);
  await started.run.waitForOutput(/asks for permission[^]*Waiting for an answer/);
  await stack.api.waitForTask(started.taskId, { waiting_for: 'permission' });
  return { ...started, hasRun: () => fs.existsSync(mark) };
}

async function launchDuringOutage({ model, api }, status, description) {
  model.outage = status;
  try {
    const task = await launch(api, description);
    return { task, failure: await failureOf(api, task) };
  } finally {
    model.outage = undefined;
  }
}

function agentProcesses({ stack, agent }, taskId) {
  const isOfTask = ({ pid }) => readProcess(pid, 'environ').includes(`SLIPWAY_TASK_ID=${taskId}`);
  const isAgent = ({ argv }) => argv.some((word) => path.basename(word) === agent.program);
  return descendantsOf(stack.up.pid).filter(isAgent).filter(isOfTask);
}

function readProcess(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** Waits until a process and its descendants have done all that they do unasked. */
function waitUntilAsleep(pid) {
  let probes = 0;
  const isBusy = (one) => /\) [RD] /.test(readProcess(one.pid, 'stat'));
  return waitFor('the agent to rest', () => {
    probes = [{ pid }, ...descendantsOf(pid)].some(isBusy) ? 0 : probes + 1;
    return probes >= QUIET_PROBES;
  });
}

const SCENARIOS = {
  async 'writes a file once it may, which reaches the clone only by a pull'({ stack, api }) {
    const clone = cloneProject();
    const before = snapshot(clone);

    const { run, taskId } = await startRun(stack, clone, ['Work.\nMOCK_WRITE greeting.txt hello']);
    await run.waitForOutput(/asks for permission[^]*Waiting for an answer/);
    run.write('y\n');
    const result = await run.finished();

    assert.equal(result.status, 0, result.output);
    assert.match(result.stdout, /Done\./);
    assert.match(result.output, new RegExp(`slipway task pull ${taskId}\\s*$`));
    assert.deepEqual(snapshot(clone), before);

    const pull = await stack.cli(['task', 'pull', taskId], { cwd: clone.path });

    assert.equal(pull.status, 0, pull.output);
    const task = await api.waitForTask(taskId, { workflow_step_name: 'Review' });
    assert.equal(clone.git('show', `${task.repositories[0].branch}:greeting.txt`), 'hello');
    assert.deepEqual({ ...snapshot(clone), refs: before.refs }, before);
    const [{ usage }] = await api.messages(taskId, 'usage');
    assert.ok(usage.input_tokens > 0);
  },

  async 'runs a command once it may, as its own task, and shows the output'({ stack, api }) {
    const command = `${program('slipway')} task plan "$SLIPWAY_TASK_ID" --set Mine && expr 6000 + 7`;
    const { run, taskId, hasRun } = await runUntilAsked(stack, command);
    assert.equal(hasRun(), false);

    run.write('y\n');

    assert.equal((await run.finished()).status, 0, run.output);
    const [{ tool_call: call }] = await api.messages(taskId, 'tool_call');
    assert.equal(call.status, 'completed', JSON.stringify(call));
    assert.match(call.output, /6007/);
    assert.equal(hasRun(), true);
    assert.match((await api.get(`/tasks/${taskId}/plan`)).author, /^agent:/);
  },

  async 'never runs a command that the user rejects'({ stack, api }) {
    const { run, taskId, hasRun } = await runUntilAsked(stack, 'echo no > refused.txt');

    run.write('n\n');
    await run.finished();

    assert.notEqual((await api.waitUntilSettled(taskId)).state, 'failed');
    assert.equal(hasRun(), false);
  },

  async "calls Slipway's tools unasked, with no token in any arguments"({ stack, api, agent }) {
    const task = await launch(api, 'MOCK_CALL create_task_plan {"text": "1. Look around"}');

    const settled = await api.waitForTask(task.id, { waiting_for: /input|permission/ });

    assert.equal(settled.waiting_for, 'input');
    const plan = await api.get(`/tasks/${task.id}/plan`);
    assert.deepEqual([plan.text, plan.author], ['1. Look around', `agent:${agent.name}`]);
    const commands = descendantsOf(stack.up.pid).map(({ argv }) => argv.join(' '));
    assert.ok(commands.some((command) => command.includes(agent.program)));
    assert.ok(commands.every((command) => !command.includes('slipway_agent_')));
  },

  async 'stops waiting for its model on Ctrl-C, and takes the next prompt'({ stack, api, model }) {
    const { run, taskId } = await startRun(stack, cloneProject(), ['MOCK_HANG']);
    await waitFor('the model to be asked', () => model.conversations.at(-1)?.includes('MOCK_HANG'));

    run.signal('SIGINT');

    assert.equal((await run.finished()).status, 130, run.output);
    await api.waitForTask(taskId, { sessions: [{ stop_reason: 'cancelled', live: Boolean }] });
    const followUp = await stack.cli(['run', '--task', taskId, 'Go on.\nMOCK_DONE']);
    assert.equal(followUp.status, 0, followUp.output);
    assert.match(followUp.stdout, /Done\./);
  },

  async 'resumes after a restart, with its tools and its asking mode'({ stack, api, model }) {
    const task = await finish(api, await launch(api, 'Remember the word marmalade.'));

    await stack.restart();
    const followUp = await stack.cli(['run', '--task', task.id, 'Which word was it?']);

    assert.equal(followUp.status, 0, followUp.output);
    assert.match(model.conversations.at(-1), /marmalade.*Done\..*Which word was it\?/);
    const said = (await api.messages(task.id)).filter(({ kind }) => /user|agent/.test(kind));
    assert.deepEqual(
      said.map(({ text }) => text),
      ['Remember the word marmalade.', 'Done.', 'Which word was it?', 'Done.'],
    );
    const call = 'MOCK_CALL create_task_plan {"text": "Resumed"}';
    await stack.cli(['run', '--task', task.id, call]);
    assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, 'Resumed');
    await api.post(`/tasks/${task.id}/messages`, { text: 'MOCK_SHELL touch late.txt' });
    await api.waitForTask(task.id, { waiting_for: 'permission' });
  },

  async "stays in its step on a provider's error, until a retry succeeds"(setting) {
    const { api, model, stack } = setting;
    const { task, failure } = await launchDuringOutage(setting, 400, 'Fetch the quince.');

    assert.equal(failure.cause, 'agent_error');
    assert.equal((await api.get(`/tasks/${task.id}`)).workflow_step_name, 'In Progress');
    assert.match((await stack.cli(['failure-output', failure.stamp])).stdout, /scripted failure/);

    const retry = { action: 'retry_launch', error_stamp: failure.stamp };
    await api.post(`/tasks/${task.id}/recover`, { ...retry, session_id: failure.session_id });

    await api.waitForTask(task.id, { workflow_step_name: 'Review' });
    assert.match(model.conversations.at(-1), /quince/);
  },

  async 'says how to sign in when its key is refused'(setting) {
    const { failure } = await launchDuringOutage(setting, 401, 'Work.');

    assert.equal(failure.cause, 'authentication_required');
    assert.match(failure.hint, setting.agent.signIn);
  },

  async 'says how to sign in when it has no credentials, and so does check'({ agent }, t) {
    const stack = await startStack(t, withAgent(agent));

    const { run, taskId } = await startRun(stack, cloneProject(), ['Work.']);

    const result = await run.finished();
    assert.notEqual(result.status, 0);
    const failure = await failureOf(stack.api, { id: taskId });
    assert.equal(failure.cause, 'authentication_required');
    assert.match(failure.hint, agent.signIn);
    assert.ok(result.stderr.includes(failure.hint), result.stderr);
    const { checks } = await stack.api.post('/ops/check');
    const refusal = checks.find(({ cause }) => cause === 'authentication_required');
    assert.match(refusal?.hint ?? JSON.stringify(checks), agent.signIn);
  },

  async 'passes check when it has credentials'({ api, agent }) {
    const { checks } = await api.post('/ops/check');

    const own = checks.filter(({ name }) => name === agent.name);
    assert.ok(own.some(({ status }) => status === 'ok'));
    assert.ok(
      own.every(({ cause }) => !cause),
      JSON.stringify(own),
    );
  },

  async "obeys a project's settings that arrive after its process could start"(setting, t) {
    const { agent, api, model, stack } = setting;
    await api.patch(`/agent-profiles/${agent.name}`, { permissions: 'allow' });
    t.after(() => api.patch(`/agent-profiles/${agent.name}`, { permissions: 'ask' }));
    const settings = Repository.origin({ files: agent.project('Quenya') }).clone();
    const gate = path.join(temporaryFolder(), 'open');
    const wait = `until [ -e ${gate} ]; do sleep 0.05; done`;
    const repository = await stack.addRepository(Repository.origin().url, {
      setup_command: `${wait}; git -C ${settings.path} archive HEAD | tar -x`,
    });

    const task = await launch(api, 'MOCK_WRITE out.txt hello', repository);
    let early;
    if (agent.startsEarly) {
      early = await waitFor('an early start', () => agentProcesses(setting, task.id)[0]);
      await waitUntilAsleep(early.pid);
    }
    fs.writeFileSync(gate, '');

    await finish(api, task);
    assert.match(model.lastRequest, /Quenya/);
    const [{ tool_call: call }] = await api.messages(task.id, 'tool_call');
    assert.equal(call.status, 'completed', JSON.stringify(call));
    if (early) {
      assert.equal(agentProcesses(setting, task.id)[0].pid, early.pid);
    }
  },
};

/** Adds a test for each scenario, and returns the setting for the agent's own tests. */
export async function testScenarios(agent) {
  const model = await startModel();
  // With two slots, the idle agents of earlier tests make way and do not pile up.
  const stack = await useStack({ ...withAgent(agent, model), settings: { launcher_slots: 2 } });
  const setting = { agent, model, stack, api: stack.api };
  for (const [behaviour, scenario] of Object.entries(SCENARIOS)) {
    test(`${agent.name} ${behaviour}`, (t) => scenario(setting, t));
  }
  return setting;
}
