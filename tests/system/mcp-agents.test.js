import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';

import { Mcp, assertProblem, program, uniqueName, useStack, waitFor } from '../support/index.js';

// Nothing listens there, and nothing may try: the gateway's host is exempt.
const stack = await useStack({
  env: { http_proxy: 'http://127.0.0.1:1', no_proxy: 'inside.test' },
});
const { api } = stack;

/** Launches an agent that waits, and returns a client with its token. */
async function launchWaiting(behaviour, script = '@wait') {
  const agent = await stack.addAgent(behaviour);
  const task = await stack.launch(agent, script);
  await agent.waitFor({ event: 'waiting' });
  return { agent, task, own: api.as(agent.starts()[0].env.SLIPWAY_TOKEN) };
}

/** Build requires a signal; Check starts by itself. */
async function importGatedWorkflow(buildPrompt) {
  const name = uniqueName('gated');
  const onward = { on_turn_complete: [{ type: 'move_to_next' }] };
  const starts = { on_enter: [{ type: 'auto_start_agent' }] };
  const steps = [
    { name: 'Build', prompt: buildPrompt, auto_advance_requires_signal: true, events: onward },
    { name: 'Check', prompt: 'Check the work.', events: starts },
    { name: 'Parked' },
  ].map((step, position) => ({ ...step, position }));
  const workflows = [{ name, steps }];
  await api.post('/workflows/import', { version: 1, type: 'kandev_workflow', workflows });
  return { workflow_id: name, workflow_step_id: 'Build' };
}

describe('an agent', { concurrency: true }, () => {
  test('reaches its own task and workflow, and nothing else', async () => {
    const { task, own } = await launchWaiting();
    const other = await api.post('/tasks', { title: 'not yours' });
    const otherWorkflow = (await importGatedWorkflow()).workflow_id;
    const mcp = new Mcp(own);

    for (const path of ['', '/messages', '/history']) {
      await own.get(`/tasks/${task.id}${path}`);
      assertProblem(await own.request('GET', `/tasks/${other.id}${path}`), { status: 404 });
    }
    assert.equal((await own.get('/workflows/Kanban')).id, task.workflow_id);
    assertProblem(await own.request('GET', `/workflows/${otherWorkflow}`), { status: 404 });
    assert.equal((await mcp.call('get_task')).id, task.id);
    assert.equal((await mcp.call('get_workflow')).id, task.workflow_id);
    const move = { task_id: other.id, workflow_step_id: 'Done' };
    assert.equal((await mcp.refusal('move_task', move)).code, 'not_found');
    assert.equal((await mcp.refusal('create_task', { prompt: 'more' })).code, 'forbidden');
    assert.deepEqual(await mcp.toolNames(), [
      ...['create_task_plan', 'get_task', 'get_task_conversation', 'get_task_history'],
      ...['get_task_plan', 'get_workflow', 'move_task', 'step_complete', 'update_task_plan'],
    ]);
    const forbidden = [
      ...['GET /tasks', 'POST /tasks', 'GET /events', 'GET /agent-profiles', 'POST /tokens'],
      ...['permission', 'messages', 'archive'].map((action) => `POST /tasks/${task.id}/${action}`),
    ];
    for (const route of forbidden) {
      assertProblem(await own.request(...route.split(' ')), { status: 403 });
    }
  });

  test('cannot alter its token', async () => {
    const { task, own } = await launchWaiting();
    const at = own.token.length - 5;
    const altered =
      own.token.slice(0, at) + (own.token[at] === 'A' ? 'B' : 'A') + own.token.slice(at + 1);

    for (const token of [altered, own.token.slice(0, at), `${own.token}A`]) {
      assertProblem(await api.as(token).request('GET', `/tasks/${task.id}`), { status: 401 });
    }
    assert.ok(!stack.logs().includes(own.token));
  });

  for (const resume of ['resume', 'load']) {
    test(`loses its token with its execution, and gets a new one at session/${resume}`, async () => {
      const behaviour = { resume, mcpOverHttp: true, profile: { idle_timeout_s: 0 } };
      const { agent, task, own } = await launchWaiting(behaviour);
      await own.get(`/tasks/${task.id}`);

      agent.release();
      const phase = () =>
        stack.sql(`SELECT phase FROM sessions WHERE task_id = :'id'`, { id: task.id });
      await waitFor('the execution to end', async () => (await phase()) === 'dormant');

      assertProblem(await own.request('GET', `/tasks/${task.id}`), { code: 'invalid_token' });
      await api.post(`/tasks/${task.id}/messages`, { text: '@mcp get_task\n@hang' });
      assert.equal((await agent.waitFor({ event: 'mcp' })).value.id, task.id);
      assert.equal(agent.log({ event: `session/${resume}` })[0].params.mcpServers[0].type, 'http');
      assertProblem(await new Mcp(own).send('ping'), { code: 'invalid_token' });
    });
  }

  test('acts as itself through the command line', async () => {
    const slipway = program('slipway');
    const script = `@shell ${slipway} task plan $SLIPWAY_TASK_ID --set mine\n@shell ${slipway} task list\n@wait`;

    const { agent, task } = await launchWaiting({}, script);

    assert.equal((await api.get(`/tasks/${task.id}/plan`)).author, `agent:${agent.name}`);
    assert.match(agent.log({ event: 'shell' })[1].stderr, /an agent may not use list_tasks/);
    assert.equal(agent.starts()[0].env.NO_PROXY, 'inside.test,127.0.0.1');
  });

  test('leaves a step that needs a signal only by giving it, and hands off', async () => {
    const agent = await stack.addAgent();
    const task = await stack.launch(agent, 'Build it.', await importGatedWorkflow());
    await api.waitForTask(task.id, { waiting_for: 'input', workflow_step_name: 'Build' });

    const text = '@mcp step_complete {"handoff": "Mind the cache."}';
    await api.post(`/tasks/${task.id}/messages`, { text });

    const next = await agent.waitForPrompt(3);
    assert.match(next.text, /^Check the work\.\n[^]*Mind the cache\.$/);
    assert.equal((await api.get(`/tasks/${task.id}`)).workflow_step_name, 'Check');
    const signal = (await api.history(task.id)).find(({ kind }) => kind === 'step_completed');
    assert.equal(signal.actor, `agent:${agent.name}`);
    assert.equal(agent.prompts()[0].text, 'Build it.');
  });

  test("asks for a move, which waits for the end of its turn and replaces the workflow's", async () => {
    const script = '@mcp move_task {"workflow_step_id": "Done"}\n@wait';
    const { agent, task } = await launchWaiting({ mcpOverHttp: true }, script);
    assert.equal((await api.get(`/tasks/${task.id}`)).workflow_step_name, 'In Progress');

    agent.release();

    await api.waitForTask(task.id, { workflow_step_name: 'Done' });
    const moves = (await api.history(task.id)).filter(({ kind }) => kind === 'moved');
    assert.deepEqual(
      moves.map((move) => move.to_step_name),
      ['Done'],
    );
  });

  test("cannot overwrite a person's edit of the plan", async () => {
    const script = [
      '@mcp get_task_plan',
      '@mcp create_task_plan {"text": "draft"}',
      '@wait',
      '@mcp update_task_plan {"text": "blind", "revision": 1}',
      '@mcp get_task_plan',
      '@mcp update_task_plan {"text": "both", "revision": 2}',
    ];
    const { agent, task } = await launchWaiting({}, script.join('\n'));

    await stack.cliJson(['task', 'plan', task.id, '--set', 'edited', '--revision', '1']);
    agent.release();

    await agent.waitFor({ event: 'mcp' }, { count: 5 });
    assert.deepEqual(
      agent.log({ event: 'mcp' }).map(({ value }) => value.code ?? value.text),
      ['no_plan', 'draft', 'stale_revision', 'edited', 'both'],
    );
    assert.equal((await api.get(`/tasks/${task.id}/plan`)).revision, 3);
  });

  test("is told which tools an imported prompt's names mean", async () => {
    const agent = await stack.addAgent();
    const prompt =
      'Call mcp__kandev__step_complete_kandev, `get_task_plan_kandev` or fly_kandev. ' +
      'Not a_kandev_file. Then step_complete_kandev.';

    await stack.launch(agent, 'Rename my_kandev.', await importGatedWorkflow(prompt));

    assert.deepEqual((await agent.waitForPrompt()).text.match(/^- .*/gm), [
      '- step_complete_kandev is step_complete',
      '- get_task_plan_kandev is get_task_plan',
      '- fly_kandev is not available',
    ]);
  });

  test("needs no permission for Slipway's tools, but does for what only looks like them", async () => {
    const ask = (mcpServer) => {
      const _meta = { claudeCode: { mcpServer } };
      const toolCall = {
        toolCallId: 'call',
        title: 'slipway: step_complete',
        kind: 'other',
        _meta,
      };
      const options = [{ optionId: 'yes', name: 'Allow', kind: 'allow_once' }];
      return `@request session/request_permission ${JSON.stringify({ toolCall, options })}`;
    };
    const own = { name: 'slipway', source: 'dynamic' };
    const lookalikes = [undefined, { ...own, source: 'project' }, { ...own, name: 'other' }];
    const agent = await stack.addAgent();

    const task = await stack.launch(agent, [own, ...lookalikes].map(ask).join('\n'));

    assert.equal((await agent.waitFor({ event: 'reply' })).result.outcome.optionId, 'yes');
    for (let asked = 0; asked < lookalikes.length; asked++) {
      const question = async () => (await api.messages(task.id, 'permission'))[asked];
      const { id, status } = await waitFor('a question', question);
      assert.equal(status, 'pending');
      await api.post(`/tasks/${task.id}/permission`, { message_id: id, option_id: 'yes' });
    }
  });
});

test('a person shows and edits a plan, and keeps their text if it changed meanwhile', async () => {
  const { id } = await api.post('/tasks', { title: 'plan me' });
  const plan = (args, EDITOR) => stack.cli(['task', 'plan', id, ...args], { env: { EDITOR } });
  assertProblem(await api.request('GET', `/tasks/${id}/plan`), { status: 404, code: 'no_plan' });
  assert.match((await plan([])).stderr, /no plan yet/);

  await plan(['--edit'], 'echo first >>');
  await plan(['--edit'], 'echo second >>');

  assert.equal((await plan([])).stdout, 'first\nsecond\n');
  assert.match((await plan(['--edit'], 'true')).stdout, /unchanged/);
  const racing = `${program('slipway')} task plan ${id} --set theirs; echo ours >`;
  const lost = await plan(['--edit'], racing);
  assert.equal(lost.status, 1);
  const [, kept] = lost.stderr.match(/kept in (\S+)/);
  assert.equal(fs.readFileSync(kept, 'utf8'), 'ours\n');
  fs.rmSync(kept);
  assert.equal((await plan([])).stdout, 'theirs\n');
});
