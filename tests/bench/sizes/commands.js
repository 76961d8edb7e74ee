// Scenarios for the command line. Tasks are named by their short ids, as people name them.
import fs from 'node:fs';
import path from 'node:path';

import { temporaryFolder } from '../../support/paths.js';
import { newName } from './instance.js';
import { launchCutShort, launchEdit } from './writes.js';

const RESTS = { waiting_for: 'input' };
const AUTHOR = ['--author-name', 'A', '--author-email', 'a@example.invalid'];

const shortId = (id) => id.slice(-8);

/** Runs `slipway task COMMAND` on one task. */
function commandsOn({ cli }, task) {
  return (command, args = [], options = {}) =>
    cli(`task ${command}`, [shortId(task.id), ...args], options);
}

async function read({ cli }, scene) {
  const task = commandsOn({ cli }, { id: scene.failedTask() });
  for (const command of ['show', 'messages', 'history', 'timeline']) {
    await task(command);
  }
  for (const group of ['task', 'repo', 'agent', 'workflow', 'workspace', 'launcher', 'token']) {
    await cli(`${group} list`);
  }
  await cli('task list', ['--state', 'queued'], { variant: 'queued' });
  await cli('webhook list');
  await cli('launcher tokens');
  await cli('controls');
  await cli('top', ['--once']);
  await cli('secrets');
  await cli('mcp', [], { input: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n' });
}

async function liveThroughTask(instance, { instant, repository }) {
  const { cli } = instance;
  const task = JSON.parse(await cli('task create', ['Fix it', '--agent', 'instant', '--json']));
  const act = commandsOn(instance, task);
  await act('update', ['--title', 'Fix it well']);
  await act('plan', ['--set', 'Look first.']);
  await act('start');
  await act('follow');
  await act('send', ['Once more']);
  await instance.reaches(task, RESTS);
  await cli('run', ['--task', shortId(task.id), 'And again']);
  await act('move', ['Done']);
  await act('archive');
  await act('unarchive');
  await act('delete');
  await cli('pause', ['--agent', instant.id]);
  await cli('resume', ['--agent', instant.id]);
  await cli('check', ['--agent', instant.id, '--repo', repository.id]);
}

async function steerTurn(instance, { scripted }) {
  const asks = { waiting_for: 'permission' };
  const task = await instance.launch(scripted, '@ask Run it\n@hang', {}, asks);
  const act = commandsOn(instance, task);
  await act('permit', ['yes']);
  await act('send', ['Never mind']);
  await act('withdraw');
  await act('step-complete');
  await act('cancel');
  await act('delete');
}

async function recover(instance, scene) {
  const failed = await instance.launch(scene.failing, 'Fail', {}, { state: 'failed' });
  await instance.cli('failure-output', [failed.status_summary.active_error.stamp]);
  await commandsOn(instance, failed)('recover', ['retry_launch', '--no-follow']);
  const cutShort = await launchCutShort(instance, scene);
  await commandsOn(instance, cutShort)('continue');
  await Promise.all([failed, cutShort].map(({ id }) => instance.api.delete(`/tasks/${id}`)));
}

async function shipWork(instance, scene) {
  const act = commandsOn(instance, await launchEdit(instance, scene));
  await act('diff');
  await act('commit', ['Work', ...AUTHOR]);
  await act('pull', [], { cwd: scene.origin.clone().path });
  await act('push');
  await act('pr');
  await act('relocate', ['--push']);
  await act('delete');
  await instance.cli('repo branches', [scene.repository.name]);
}

const catalogObjects = Object.entries({
  repo: (name, { origin }) => [origin.url, '--name', name],
  agent: (name, { instant }) => [name, '--', ...instant.command],
  workspace: (name) => [name],
}).map(
  ([group, argumentsOf]) =>
    async function editObject({ cli }, scene) {
      const [name, renamed] = [newName('new'), newName('renamed')];
      await cli(`${group} add`, argumentsOf(name, scene));
      await cli(`${group} show`, [name]);
      await cli(`${group} update`, [name, '--name', renamed]);
      await cli(`${group} remove`, [renamed]);
    },
);

async function editWorkflow({ cli }) {
  const name = newName('imported');
  const file = path.join(temporaryFolder(), 'workflow.yaml');
  fs.writeFileSync(file, (await cli('workflow export', ['Kanban'])).replace('Kanban', name));
  await cli('workflow check', [file]);
  await cli('workflow import', [file]);
  await cli('workflow show', [name]);
  await cli('workflow update', [name, '--description', 'A copy']);
  await cli('workflow add-step', [name, 'Extra']);
  await cli('workflow update-step', [name, 'Extra', '--wip-limit', '3']);
  await cli('workflow remove-step', [name, 'Extra']);
  await cli('workflow remove', [name]);
}

async function administer({ cli }, { receiver }) {
  const name = newName('new');
  await cli('token create', [name, '--role', 'viewer']);
  await cli('token revoke', [name]);
  await cli('workspace limit', ['default', '0']);
  await cli('webhook add', [name, receiver.url]);
  await cli('webhook update', [name, '--url', receiver.url]);
  for (const command of ['show', 'rotate', 'test', 'deliveries', 'resend', 'remove']) {
    await cli(`webhook ${command}`, [name]);
  }
}

async function drain({ cli }, { launcher }) {
  await cli('launcher drain', [launcher.id]);
  await cli('launcher undrain', [launcher.id]);
}

async function retryIncident({ cli }, { incident }) {
  await cli('incident list');
  await cli('incident show', [incident.id]);
  await cli('incident tasks', [incident.id, '--limit', '100']);
  const retryId = (await cli('incident retry', [incident.id, '--no-wait'])).trim();
  await cli('incident report', [retryId]);
  await cli('incident cancel', [retryId]);
}

export const COMMAND_SCENARIOS = [
  read,
  liveThroughTask,
  steerTurn,
  recover,
  shipWork,
  ...catalogObjects,
  editWorkflow,
  administer,
  drain,
  retryIncident,
];

/** The name of every command, as the program's own help lists them. */
export async function listCommands(stack, group = []) {
  const help = (await stack.cli([...group, '--help'])).stdout;
  const section = help.match(/^Commands:\n([^]*?)\n\n/m)?.[1];
  if (!section) {
    return [group.join(' ')];
  }
  const names = section.split('\n').map((line) => line.trim().split(/ {2,}/)[0].split(' ').at(-1));
  const below = (name) =>
    group.length > 0 ? `${group} ${name}` : listCommands(stack, [...group, name]);
  return (await Promise.all(names.map(below))).flat();
}
