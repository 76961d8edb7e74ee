// Portable workflow files, through the API and the CLI.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import {
  PROJECT_DIR,
  assertProblem,
  program,
  run,
  temporaryFolder,
  uniqueName,
  useStack,
} from '../support/index.js';
import { boardOf, journey, promptTexts } from '../support/workflows.js';

const stack = await useStack();
const { api } = stack;
const { read, restsIn } = boardOf(api);

const EXAMPLES = path.join(PROJECT_DIR, 'docs/examples');
const EVERY_FIELD = path.join(PROJECT_DIR, 'tests/unit/workflow_file/every-field.yaml');

const fileOf = (...workflows) => ({ version: 2, type: 'kandev_workflow', workflows });
const stepsNamed = (...names) => names.map((name, position) => ({ name, position }));
const addWorkspace = async () => (await api.post('/workspaces', { name: uniqueName('team') })).name;

/** Imports a file's only workflow into a new workspace, and tells all that came of it. */
async function importAfresh(file, headers) {
  const where = `workspace_id=${await addWorkspace()}`;
  const reply = await api.request('POST', `/workflows/import?${where}`, file, headers);
  assert.equal(reply.status, 200, reply.text);
  const address = `/workflows/${encodeURIComponent(reply.body.created[0])}`;
  const workflow = await api.get(`${address}?${where}`);
  const ids = [workflow.id, workflow.workspace_id, ...workflow.steps.map(({ id }) => id)];
  const shown = JSON.stringify({ ...workflow, created_at: undefined });
  return {
    result: reply.body,
    workflow: ids.reduce((text, id, index) => text.replaceAll(id, index), shown),
    yaml: (await api.request('GET', `${address}/export?${where}`)).text,
    json: (await api.request('GET', `${address}/export?${where}&format=json`)).text,
  };
}

describe('a workflow file', { concurrency: true }, () => {
  const examples = fs.readdirSync(EXAMPLES).map((name) => path.join(EXAMPLES, name));
  for (const file of [EVERY_FIELD, ...examples]) {
    test(`gives one workflow in every form, its exports too: ${path.basename(file)}`, async () => {
      const text = fs.readFileSync(file, 'utf8');
      const first = await importAfresh(text, { 'content-type': 'text/plain' });

      const windows = (form) => `\ufeff${form.replaceAll('\n', '\r\n')}`;
      const forms = [first.yaml, first.json, windows(text), windows(first.json), `\n\n${text}\n\n`];
      for (const form of [...forms, Buffer.from(windows(text), 'utf16le')]) {
        assert.deepEqual(await importAfresh(form), first);
      }
      assert.equal(first.result.warnings.length > 0, file === EVERY_FIELD);
    });
  }

  test('with a fault is refused whole, with its line', async () => {
    const sound = { name: uniqueName('sound'), steps: stepsNamed('A') };
    const faulty = { name: 'Faulty', steps: [{ name: 'A', position: 0, wip_limt: 2 }] };
    const text = JSON.stringify(fileOf(sound, faulty), null, 2);

    const reply = await api.request('POST', '/workflows/import', text);

    assertProblem(reply, {
      code: 'invalid_workflow_file',
      field: 'workflows[1].steps[0].wip_limt',
      line_number: text.split('\n').findIndex((line) => line.includes('wip_limt')) + 1,
      hint: 'Did you mean "wip_limit"?',
    });
    assertProblem(await api.request('GET', `/workflows/${sound.name}`), { status: 404 });
    assertProblem(await api.request('POST', '/workflows/import', ''), { detail: /empty/ });
  });

  test('replaces a workflow only on request, and keeps the steps that tasks are in', async () => {
    const [name, fresh] = [uniqueName('flow'), uniqueName('fresh')];
    await api.post('/workflows/import', fileOf({ name, steps: stepsNamed('Empty', 'Busy') }));
    const task = await api.post('/tasks', { workflow_id: name, workflow_step_id: 'Busy' });
    const revised = fileOf({ name, steps: stepsNamed('BUSY', 'New') });
    const dropping = fileOf(
      { name: fresh, steps: stepsNamed('A') },
      { name, steps: stepsNamed('New') },
    );

    assert.deepEqual((await api.post('/workflows/import', revised)).skipped, [name]);
    const refusal = await api.request('POST', '/workflows/import?replace=true', dropping);
    assert.deepEqual((await api.post('/workflows/import?replace=true', revised)).replaced, [name]);

    assertProblem(refusal, { status: 409, code: 'step_occupied', detail: /"Busy"/ });
    assertProblem(await api.request('GET', `/workflows/${fresh}`), { status: 404 });
    const { steps } = await api.get(`/workflows/${name}`);
    assert.deepEqual(
      steps.map((step) => step.name),
      ['BUSY', 'New'],
    );
    assert.equal(steps[0].id, task.workflow_step_id);
    assert.equal((await read(task)).workflow_step_name, 'BUSY');
  });

  test('keeps a move that awaits approval aimed at its step, and never makes it', async () => {
    const agent = await stack.addAgent();
    const name = uniqueName('flow');
    const steps = stepsNamed('Work', 'Middle', 'Target');
    const config = { requires_approval: true, step_position: 2 };
    steps[0].events = { on_turn_complete: [{ type: 'move_to_step', config }] };
    const { warnings } = await api.post('/workflows/import', fileOf({ name, steps }));
    const exported = async () =>
      (await api.get(`/workflows/${name}/export?format=json`)).workflows[0].steps[0].events;

    await restsIn(await stack.launch(agent, 'Go.', { workflow_id: name }), 'Work');
    await api.delete(`/workflows/${name}/steps/Middle`);

    assert.match(warnings.join('\n'), /^.*move_to_step with requires_approval.*will not run$/);
    assert.deepEqual((await exported()).on_turn_complete[0].config, {
      ...config,
      step_position: 1,
    });
    assert.equal((await api.delete(`/workflows/${name}/steps/Target`)).warnings.length, 1);
    assert.equal(await exported(), undefined);
  });

  test('of the examples takes a change through a second opinion and back', async () => {
    const agent = await stack.addAgent({
      on: { 'session/prompt': '@mcp step_complete {"handoff": "A note."}' },
    });
    await api.post(
      '/workflows/import',
      fs.readFileSync(path.join(EXAMPLES, 'second-opinion.yaml')),
    );

    const task = await stack.launch(agent, 'Fix it.', { workflow_id: 'Second opinion' });

    await restsIn(task, 'Review');
    assert.equal((await journey(api, task)).length, 4);
    const [writer, critic, reviser] = agent.prompts().map(({ params }) => params.sessionId);
    assert.deepEqual([critic === writer, reviser === writer], [false, true]);
    assert.match(promptTexts(agent)[2], /^Your change has been reviewed.*A note\.$/s);
  });
});

describe('the CLI', { concurrency: true }, () => {
  test('checks a file with no instance', async () => {
    const folder = temporaryFolder('check');
    const check = (file, input) =>
      run(program('slipway'), ['workflow', 'check', file], { env: { HOME: folder }, input });
    const faulty = fs.readFileSync(EVERY_FIELD, 'utf8').replace('on_exit', 'on_exist');

    const [good, bad, missing] = await Promise.all([
      check(EVERY_FIELD),
      check('-', faulty),
      check(`${folder}/none`),
    ]);

    assert.deepEqual([good.status, bad.status, missing.status], [0, 1, 1]);
    assert.match(good.stdout, /is valid, with 4 steps/);
    assert.match(good.stderr, /warning: .*on_comment is kept for export/);
    assert.match(bad.stderr, /line \d+: there is no trigger "on_exist"\nDid you mean "on_exit"/);
    assert.match(missing.stderr, /could not open .*none: No such file/);
  });

  test('imports, edits, shows, exports and removes a workflow', async () => {
    const workspace = await addWorkspace();
    const workflow = async (...args) => {
      const result = await stack.cli(['workflow', ...args, '--workspace', workspace]);
      assert.equal(result.status, 0, result.output);
      return result.stdout;
    };
    const file = path.join(EXAMPLES, 'bug-queue.yaml');

    assert.equal(await workflow('import', file), 'Created Bug queue.\n');
    assert.match(await workflow('import', file), /^Skipped Bug queue/);
    await workflow('add-step', 'Bug queue', 'Triage', '--position', '1', '--wip-limit', '5');
    await workflow('update-step', 'Bug queue', 'fixing', '--wip-limit', '0');
    await workflow('remove-step', 'Bug queue', 'Verify', '--move-to', 'Done');

    assert.match(await workflow('list'), /Inbox → Triage → Ready → Fixing → Done/);
    assert.match(await workflow('show', 'Bug queue'), /Triage +5[^]*Fixing +- +pulls from Ready/);
    assert.match(await workflow('export', 'Bug queue'), /^version: 2\n[^]*- name: Triage\n/);
    assert.equal(JSON.parse(await workflow('export', 'Bug queue', '--json')).version, 2);
    assert.equal(await workflow('import', file, '--replace'), 'Replaced Bug queue.\n');
    await workflow('remove', 'Bug queue');
    assert.doesNotMatch(await workflow('list'), /Bug queue/);
  });

  test('runs the agent that a step names, in a workspace with no default', async () => {
    const workspace = await addWorkspace();
    const steps = [{ name: 'Work', position: 0, agent_profile: { agent_name: 'writer' } }];
    const file = fileOf({ name: 'Named', steps });
    const { warnings } = await api.post(`/workflows/import?workspace_id=${workspace}`, file);
    const args = ['run', 'Hello.', '--no-repo', '--workflow', 'Named', '--workspace', workspace];

    const refused = await stack.cli(args);
    await stack.addAgent({ profile: { name: 'writer', workspace_id: workspace } });
    await api.patch(`/workspaces/${workspace}`, { default_agent_profile_id: null });
    const answered = await stack.cli(args);

    assert.match(warnings[0], /no agent profile "writer"/);
    assert.match(refused.stderr, /the workflow needs the agent "writer"/);
    assert.deepEqual([answered.status, answered.stdout], [0, 'You said: Hello.\n']);
  });
});
