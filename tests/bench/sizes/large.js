// Scenarios with one large thing each: a transcript, a diff and a prompt.
import { Repository } from '../../support/git.js';
import { addRepository } from './scene.js';
import { visit } from './screens.js';

const MESSAGES = 10_000;
const MESSAGES_IN_TURN = 1000;
const CHUNKS = 20_000;
const FILES = 1000;
const LINES_IN_FILE = 100;
const LINE = 'Here is one more line of what the user wants, as `Markdown` with **some** weight.\n';
const PROMPT = LINE.repeat(500_000 / LINE.length);

async function addTranscript(instance, { scripted }) {
  const task = await instance.launch(scripted, 'Talk at length');
  const pair = '@tool read a file\n@say That part of `work` is **done**.\n';
  for (let sent = 0; sent < MESSAGES; sent += MESSAGES_IN_TURN) {
    const text = pair.repeat(MESSAGES_IN_TURN / 2);
    await instance.api.post(`/tasks/${task.id}/messages`, { text });
    await instance.reaches(task, { waiting_for: 'input' });
  }
  return task;
}

async function addDiff(instance, { scripted, github }) {
  const files = (word) =>
    Object.fromEntries(
      Array.from({ length: FILES }, (_, i) => [`${i}.txt`, `${word} ${i}\n`.repeat(LINES_IN_FILE)]),
    );
  const origin = Repository.origin({ files: files('before') });
  const { id } = await addRepository(instance.stack, github, origin);
  const task = await instance.launch(scripted, 'Edit', { repositories: [{ repository_id: id }] });
  new Repository(scripted.prompts().at(-1).cwd).write(files('after'));
  return task;
}

export async function addLargeThings(instance, scene) {
  return {
    transcript: await addTranscript(instance, scene),
    answer: await instance.launch(scene.scripted, `@stream ${CHUNKS}`),
    diff: await addDiff(instance, scene),
    prompt: await instance.launch(scene.instant, PROMPT),
  };
}

async function readConversation(instance, scene, { id }, variant) {
  await instance.rest('get_task', { task_id: id }, variant);
  for (const call of [instance.rest, instance.mcp]) {
    await call('get_task_conversation', { task_id: id }, variant);
  }
  await instance.cli('task messages', [id], { variant });
  await instance.cli('task follow', [id], { variant });
  await visit(instance, scene, 'task', `/tasks/${id}`, variant);
}

function readTranscript(instance, scene) {
  return readConversation(instance, scene, scene.large.transcript, '10,000 messages');
}

function readAnswer(instance, scene) {
  return readConversation(instance, scene, scene.large.answer, 'an answer of 20,000 chunks');
}

async function usePrompt(instance, scene) {
  const variant = 'a prompt of 500 kB';
  await readConversation(instance, scene, scene.large.prompt, variant);
  for (const call of [instance.rest, instance.mcp]) {
    const { id } = await call('create_task', { description: PROMPT }, variant);
    await instance.api.delete(`/tasks/${id}`);
  }
  await instance.rest('list_tasks', { brief: true, limit: 30 }, variant);
}

async function readDiff(instance, scene) {
  const variant = '1,000 changed files';
  const { id } = scene.large.diff;
  await instance.rest('get_task_changes', { task_id: id }, variant);
  await instance.rest('get_task_diff', { task_id: id }, variant);
  await instance.rest('get_task_diff', { task_id: id, path: '7.txt' }, `one of ${variant}`);
  await instance.cli('task diff', [id], { variant });
  await visit(instance, scene, 'task, files', `/tasks/${id}?tab=files`, variant);
}

export const LARGE_SCENARIOS = [readTranscript, readAnswer, usePrompt, readDiff];
