// Terminal programs: their prompts, their turns, and the people who watch and type.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import {
  assertProblem,
  isAlive,
  keys,
  uniqueName,
  useStack,
  waitFor,
  waitForScreen,
} from '../support/index.js';

const stack = await useStack({ settings: { launcher_slots: 16, cancel_timeout_s: 2 } });
const { api } = stack;

const IN_REVIEW = { state: 'waiting', workflow_step_name: 'Review' };
const texts = (entries) => entries.map((entry) => entry.text);
const type = (task, text, client = api) => client.post(`/tasks/${task.id}/terminal`, keys(text));
const send = (task, text) => api.post(`/tasks/${task.id}/messages`, { text });

async function runToReview(agent, prompt = 'hello') {
  return api.waitForTask((await stack.launch(agent, prompt)).id, IN_REVIEW);
}

async function runToFailure(agent, prompt) {
  const task = await api.waitForTask((await stack.launch(agent, prompt)).id, { state: 'failed' });
  assert.equal(task.workflow_step_name, 'In Progress');
  return { task, cause: task.status_summary.active_error.cause };
}

function addProgram(command, fields) {
  const profile = { name: uniqueName('program'), kind: 'passthrough', command, ...fields };
  return api.post('/agent-profiles', profile);
}

async function waitForAnswers(task, count) {
  await waitFor('answers', async () => (await api.messages(task.id, 'agent')).length === count);
  return texts(await api.messages(task.id, 'agent'));
}

describe('prompts', { concurrency: true }, () => {
  test('a pasted prompt is one submission, and its answer is recorded as plain text', async () => {
    const agent = await stack.addTerminal({ readsTask: true });
    const task = await runToReview(agent, 'one\r\ntwo \x1b[201~\rthree\x03\n');

    assert.deepEqual(texts(agent.prompts()), ['one\ntwo \ufffd[201~\nthree\ufffd']);
    assert.deepEqual(texts(await api.messages(task.id, 'agent')), ['took 3 lines\nready>']);
    assert.equal(task.sessions[0].terminal, true);
    assert.equal(agent.prompts()[0].task.id, task.id);
  });

  test('a prompt in the command stays one argument, and cannot become an option', async () => {
    const agent = await stack.addTerminal({ takesArgument: true });
    const prompt = '--help "a b" $(id) {{prompt}}';
    const task = await runToReview(agent, prompt);
    await send(task, 'again');
    await agent.waitForPrompt(2);

    const commandLines = agent.starts().map((start) => start.argv);
    assert.deepEqual(commandLines[0], [` ${prompt}`]);
    assert.match(commandLines[1].join('|'), /^[^|]*again$/);
    await api.waitForMessage(task.id, { kind: 'notice', text: /fresh one/ });
  });

  test('a program that stays after its argument gets later prompts as pastes', async () => {
    const agent = await stack.addTerminal({ takesArgument: true, stays: true });
    await send(await runToReview(agent, 'first'), 'second');

    assert.equal((await agent.waitForPrompt(2)).text, 'second');
    assert.equal(agent.starts().length, 1);
  });

  test('a program that ignores Enter just after a long paste gets one submission', async () => {
    const agent = await stack.addTerminal({ ignoreEnterMs: 500 });
    const prompt = Array.from({ length: 200 }, (_, i) => `line ${i} ${'.'.repeat(60)}`).join('\n');
    await runToReview(agent, prompt);

    assert.deepEqual(texts(agent.prompts()), [prompt]);
  });

  test('a reader of lines needs no pattern, and gets no marks around one line', async () => {
    const script = 'echo hello; while read -r line; do echo "got <$line>"; done';
    const task = await runToReview(await addProgram(['sh', '-c', script], { quiet_ms: 300 }), 'x');

    assert.deepEqual(texts(await api.messages(task.id, 'agent')), ['got <x>']);
  });

  test('a line that the terminal would cut short is a failure', async () => {
    const agent = await addProgram(['sh', '-c', 'echo hello; cat'], { quiet_ms: 100 });
    assert.equal((await runToFailure(agent, 'x'.repeat(5000))).cause, 'prompt_too_large');
  });

  test('a command that would run the prompt as code is refused', async () => {
    const profile = { name: 'rash', kind: 'passthrough', command: ['sh', '-c', 'echo {{prompt}}'] };
    const reply = await api.request('POST', '/agent-profiles', profile);
    assertProblem(reply, { status: 400, field: 'command[2]', hint: /"\$1"/ });
  });
});

describe('turns', { concurrency: true }, () => {
  test('a status other than zero is a failure, and leaves the output', async () => {
    const { task, cause } = await runToFailure(await stack.addTerminal(), '@exit 3');

    assert.equal(cause, 'agent_exited');
    await api.waitForMessage(task.id, { text: /^took 1 lines/ });
    await waitForScreen(api, task.id, /exited with status 3/);
  });

  test('a missing program is a failure that keeps the prompt', async () => {
    const agent = await addProgram(['no-such-program', '{{prompt}}']);
    const { task, cause } = await runToFailure(agent, 'hello');

    assert.equal(cause, 'command_not_found');
    assert.equal(task.sessions[0].held_messages, 1);
  });

  test('the record and the scroll-back keep only the end of a flood', async () => {
    const task = await runToReview(await stack.addTerminal(), '@flood 10000');

    const [record] = texts(await api.messages(task.id, 'agent'));
    assert.match(record, /^\[\d+ earlier bytes are left out\]\n[x\n]+ready>$/);
    assert.ok(record.length < 66_000);
    const late = await api.get(`/tasks/${task.id}/terminal?after=1`);
    assert.equal(Buffer.from(late.data, 'base64').length, 256 * 1024);
    assert.equal(late.skipped, true);
  });

  test('a cancel is Ctrl-C, and a program that ignores it is killed', async () => {
    const agent = await stack.addTerminal({ ignoreInterrupt: true });
    const task = await stack.launch(agent, '@wait');
    await agent.waitFor({ event: 'waiting' });

    await api.post(`/tasks/${task.id}/cancel`);

    const cancelled = await api.waitForTask(task.id, { sessions: [{ live: false }] });
    assert.equal(cancelled.sessions[0].stop_reason, 'cancelled');
    assert.equal(agent.log({ event: 'interrupt' }).length, 1);
    assert.ok(!isAlive(agent.starts()[0].pid));
  });

  test('a program that somebody watches outlasts its idle time-out', async () => {
    const agent = await stack.addTerminal({ profile: { idle_timeout_s: 1 } });
    const watched = await stack.launch(agent, '@wait');
    await agent.waitFor({ event: 'waiting' });
    let watching = true;
    const watcher = waitForScreen(api, watched.id, { test: () => !watching });
    agent.release();
    await api.waitForTask(watched.id, IN_REVIEW);

    // This one became idle later.
    await api.waitForTask((await runToReview(agent)).id, { sessions: [{ live: false }] });

    watching = false;
    await type(watched, 'still here\r');
    await Promise.all([watcher, agent.waitFor({ text: 'still here' })]);
  });
});

describe('people', { concurrency: true }, () => {
  test('each typed line is a turn, with its trigger and its author', async () => {
    const agent = await stack.addTerminal();
    const task = await runToReview(agent);
    const member = await api.asRole('member');

    await type(task, '@wa', member);
    await type(task, 'it\r', member);
    await agent.waitFor({ event: 'waiting' });
    const during = await api.get(`/tasks/${task.id}`);
    agent.release();
    await api.waitForTask(task.id, IN_REVIEW);
    await type(task, '\x1b[200~a\rb\x1b[201~\r\n', member);
    const answers = await waitForAnswers(task, 3);

    assert.deepEqual([during.state, during.workflow_step_name], ['running', 'In Progress']);
    assert.deepEqual(texts(agent.prompts()), ['hello', '@wait', 'a\rb']);
    assert.match(answers[1], /^ready> @wait\ntook 1 lines/);
    const typed = (await api.history(task.id)).filter((event) => event.kind === 'line_typed');
    assert.equal(typed.length, 2);
    assert.match(typed[0].actor, /^member/);
  });

  test('a message that meets a typed turn is delivered once, after it', async () => {
    const agent = await stack.addTerminal();
    const task = await runToReview(agent);

    await Promise.all([type(task, '@wait\r'), send(task, 'message')]);
    await agent.waitFor({ event: 'waiting' });
    agent.release();
    await agent.waitForPrompt(3);
    await api.waitUntilSettled(task.id);

    assert.deepEqual(texts(agent.prompts()).sort(), ['@wait', 'hello', 'message']);
  });

  test('a viewer watches, but cannot type or resize', async () => {
    const agent = await stack.addTerminal();
    const task = await runToReview(agent);
    const viewer = await api.asRole('viewer');
    const path = `/tasks/${task.id}/terminal`;

    assertProblem(await viewer.request('POST', path, keys('no\r')), { status: 403 });
    assertProblem(await viewer.request('POST', path, { columns: 9, rows: 9 }), { status: 403 });
    assertProblem(await api.request('POST', path, { columns: 9 }), { field: 'rows' });
    await api.post(path, { columns: 91, rows: 17 });
    await agent.waitFor({ event: 'resize' });
    await type(task, '@size\r');
    await waitForScreen(viewer, task.id, /size 91x17/);

    const attached = stack.startCli(['attach', task.id], { env: { SLIPWAY_TOKEN: viewer.token } });
    await waitFor('the scroll-back', () => /size 91x17/.test(attached.stdout));
    attached.write('no\r\x03');
    await waitFor('its exit', () => attached.exit);
    assert.match(attached.stderr, /read-only/);
    assert.deepEqual(texts(agent.prompts()), ['hello', '@size']);
  });

  test('there is nothing to type to without a running terminal program', async () => {
    const ended = await runToReview(await stack.addTerminal({ takesArgument: true }));
    await api.waitForTask(ended.id, { sessions: [{ live: false }] });
    const other = await runToReview(await stack.addInstantAgent());
    const post = (task) => api.request('POST', `/tasks/${task.id}/terminal`, keys('x'));

    assert.equal((await api.get(`/tasks/${ended.id}/terminal`)).live, false);
    assertProblem(await post(ended), { status: 409, code: 'not_live' });
    assertProblem(await post(other), { status: 409, code: 'no_terminal' });
  });

  test('run says how to attach, and attach types until it detaches', async () => {
    const agent = await stack.addTerminal();
    const ran = await stack.cli(['run', '--no-repo', '--agent', agent.name, 'hello']);
    const attached = stack.startCli(['attach', ran.stderr.match(/slipway attach (\w+)/)[1]]);

    attached.write('@size\r');
    await waitFor('the answer', () => /size 120x32/.test(attached.stdout));
    attached.write('\x1d');

    assert.equal((await waitFor('its exit', () => attached.exit)).status, 0);
    assert.ok(isAlive(agent.starts()[0].pid));
  });
});
