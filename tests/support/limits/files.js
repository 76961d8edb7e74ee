// Trials of the files that Slipway reads: workflows and traces.
import fs from 'node:fs';
import path from 'node:path';

import { temporaryFolder, uniqueName } from '../paths.js';
import { WORK_AND_REVIEW, traceOf } from '../storms.js';
import { ACCEPTED, filled, letters, listOf, mapOf, outcomeOf } from './trial.js';

const MIB = 2 ** 20;
// Of a file whose only step has one action with a `config`.
const CONFIG_DEPTH = 8;
const VALUES_AROUND_LIST = 15;

const step = (position, fields) => ({ name: `Step ${position}`, position, ...fields });
const workflow = (fields) => ({ name: uniqueName('flow'), steps: [step(0)], ...fields });
const fileOf = (workflows) => ({ version: 3, type: 'kandev_workflow', workflows });

export function workflowTrials({ api }) {
  const newWorkspace = async () => (await api.post('/workspaces', { name: uniqueName('w') })).id;
  const send = (file, where = 'default') =>
    outcomeOf(api.request('POST', `/workflows/import?workspace_id=${where}`, file));
  const sendWorkflow = (fields) => send(fileOf([workflow(fields)]));
  const sendStep = (fields) => sendWorkflow({ steps: [step(0, fields)] });
  const ofStep = (constant, fieldsOf) => ({
    constant,
    attempt: (size) => sendStep(fieldsOf(size)),
  });
  const withConfig = (config) => ({ events: { on_comment: [{ type: 'queue_run', config }] } });
  const nested = (depth) => (depth ? { inner: nested(depth - 1) } : 1);

  async function fillWorkspace(count) {
    const where = await newWorkspace();
    let outcome;
    for (let left = count - 1; left > 0; left -= 200) {
      outcome = await send(fileOf(listOf(Math.min(left, 200), () => workflow())), where);
    }
    return outcome;
  }

  async function growWorkflow(size) {
    const steps = [{ name: 'A', prompt: letters(size / 2) }];
    const where = { workspace_id: await newWorkspace() };
    const { id } = await api.post('/workflows', { ...where, name: 'Large', steps });
    const added = { ...where, name: 'B', prompt: letters(size / 2) };
    return outcomeOf(api.request('POST', `/workflows/${id}/steps`, added));
  }

  return {
    'A workflow file: size': {
      attempt: (size) => send(filled(`${JSON.stringify(fileOf([workflow()]))} #…`, size)),
    },
    'A workflow file: values': ofStep('', (count) =>
      withConfig({ list: Array(count - VALUES_AROUND_LIST).fill(0) }),
    ),
    'A workflow file: nesting': ofStep('', (depth) => withConfig(nested(depth - CONFIG_DEPTH - 1))),
    'A workflow file: keys in a mapping': ofStep('', (count) => withConfig(mapOf(count, 1))),
    'A workflow file: workflows': {
      attempt: async (count) => send(fileOf(listOf(count, () => workflow())), await newWorkspace()),
    },
    'A workspace: workflows': { long: true, attempt: fillWorkspace },
    'A workflow: size, with its prompts': {
      constant: 'MAX_WORKFLOW_BYTES',
      margin: 1024,
      attempt: growWorkflow,
    },
    'A workflow: steps': { attempt: (count) => sendWorkflow({ steps: listOf(count, step) }) },
    'A workflow: description': { attempt: (size) => sendWorkflow({ description: letters(size) }) },
    'A step: actions in a trigger': ofStep('', (count) => ({
      events: { on_enter: listOf(count, () => ({ type: 'enable_plan_mode' })) },
    })),
    "A step: color, or an agent's model, mode or option": ofStep('MAX_SETTING_BYTES', (size) => ({
      color: letters(size),
    })),
    'A step: config_options': ofStep('', (count) => ({
      agent_profile: { agent_name: 'a', config_options: mapOf(count, 'on') },
    })),
    'A step: wip_limit': ofStep('MAX_WIP_LIMIT', (wip_limit) => ({ wip_limit })),
    'A step: auto_archive_after_hours': ofStep('MAX_ARCHIVE_HOURS', (hours) => ({
      auto_archive_after_hours: hours,
    })),
  };
}

export function traceTrials(stack) {
  const file = path.join(temporaryFolder('trace'), 'trace.jsonl');
  const LAST_LINE = '{"end":1}\n';

  /** A last, faulty line shows that the rest was accepted, and keeps it from being played. */
  async function read(...pieces) {
    fs.writeFileSync(file, '');
    [...pieces, LAST_LINE].forEach((piece) => fs.appendFileSync(file, piece));
    const { stdout } = await stack.cli(['storm', 'replay', file, '--json']);
    fs.rmSync(file);
    return /no field \\"end\\"/.test(stdout) ? ACCEPTED : stdout;
  }

  const start = traceOf(WORK_AND_REVIEW);
  const ofLines = (constant, linesOf) => ({
    constant,
    attempt: (size) => read(traceOf(...linesOf(size))),
  });
  const ofTask = (constant, taskOf) =>
    ofLines(constant, (size) => [WORK_AND_REVIEW, { task: taskOf(size) }]);
  const blanks = (bytes) =>
    listOf(Math.ceil(bytes / MIB), (i) => '\n'.padStart(Math.min(MIB, bytes - i * MIB)));
  const message = () => ({ kind: 'message' });
  return {
    'A trace: size': {
      long: true,
      attempt: (size) => read(start, ...blanks(size - start.length - LAST_LINE.length)),
    },
    'A trace: a line': { attempt: (size) => read(start, `${'{"task":{}}'.padEnd(size)}\n`) },
    'A trace: duration': { scale: 1000, ...ofTask('', (at_ms) => ({ at_ms })) },
    'A trace: tasks': {
      long: true,
      attempt: (count) => read(start, '{"task":{}}\n'.repeat(count)),
    },
    'A trace: workflows': ofLines('', (count) => listOf(count, () => WORK_AND_REVIEW)),
    'A trace: repositories': ofLines('', (count) =>
      listOf(count, () => ({ repository: { files: 1 } })),
    ),
    'A trace: steps in a workflow': ofLines('', (count) => [
      { workflow: { steps: listOf(count, () => ({})) } },
    ]),
    'A trace: wip_limit': ofLines('MAX_TRACE_WIP_LIMIT', (wip_limit) => [
      { workflow: { steps: [{ wip_limit }] } },
    ]),
    'A trace: files in a repository': ofLines('MAX_SYNTHETIC_FILES', (files) => [
      { repository: { files } },
    ]),
    'A trace: turns of a task': ofTask('', (count) => ({
      start: 'now',
      actions: listOf(count - 1, message),
    })),
    'A trace: actions of a task': ofTask('', (count) => ({
      actions: listOf(count, () => ({ kind: 'recover' })),
    })),
    'A trace: repeats of a request': ofTask('MAX_TRACE_REPEATS', (repeats) => ({ repeats })),
    'A trace: a prompt': ofTask('MAX_TRACE_PROMPT_BYTES', (prompt_bytes) => ({ prompt_bytes })),
    "A trace: a turn's output": ofTask('MAX_TRACE_OUTPUT_BYTES', (output_bytes) => ({
      turns: [{ output_bytes }],
    })),
    "A trace: a turn's duration": {
      scale: 1000,
      ...ofTask('MAX_TRACE_TURN_MS', (duration_ms) => ({ turns: [{ duration_ms }] })),
    },
  };
}
