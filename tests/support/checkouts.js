import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { Repository } from './git.js';
import { waitFor } from './wait.js';

/** Runs tasks on repositories with one fake agent, and finds their checkouts. */
export class Checkouts {
  static async on(stack) {
    const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
    return Object.assign(new Checkouts(), { stack, api: stack.api, agent });
  }

  /** Starts a task. A row is an origin, or has a registered `repository` or a new one's `url`. */
  async start(rows, prompt = 'hello', fields = {}) {
    const repositories = [];
    for (const given of [rows].flat()) {
      const { url, repository, ...row } = given instanceof Repository ? { url: given.url } : given;
      const { id } = repository ?? (await this.stack.addRepository(url));
      repositories.push({ repository_id: id, ...row });
    }
    return this.stack.launch(this.agent, prompt, { repositories, ...fields });
  }

  /** Waits for the turn to succeed. Gives the task, its first row, and the agent's folder. */
  async finish({ id }) {
    const task = await this.api.waitUntilSettled(id);
    assert.equal(task.status_summary?.active_error, undefined);
    const { cwd } = this.agent.prompts({ cwd: (folder) => folder.includes(id) }).at(-1);
    return { task, row: task.repositories[0], checkout: new Repository(cwd) };
  }

  async run(rows, prompt, fields) {
    return this.finish(await this.start(rows, prompt, fields));
  }

  /** Gives the failure of a task that must not reach its agent. */
  async failure(rows) {
    const { id } = await this.start(rows);
    const task = await this.api.waitUntilSettled(id);
    assert.equal(task.state, 'failed');
    return task.status_summary.task_error;
  }

  /** Sends a message, and waits for the turn that it starts. */
  async followUp({ id }, text = 'again') {
    const count = this.agent.prompts().length;
    await this.api.post(`/tasks/${id}/messages`, { text });
    await this.agent.waitForPrompt(count + 1);
    return this.finish({ id });
  }

  async shelve({ task, checkout }) {
    await this.api.post(`/tasks/${task.id}/archive`);
    await waitFor('the checkout to be removed', () => !fs.existsSync(checkout.path));
  }
}

/** The cached clone that a checkout belongs to. */
export function cloneOf(checkout) {
  return new Repository(checkout.git('rev-parse', '--path-format=absolute', '--git-common-dir'));
}

/** Every file and folder below `folder`, with its size and the time of its last change. */
export function listFiles(folder) {
  return fs.readdirSync(folder).flatMap((name) => {
    const file = path.join(folder, name);
    const status = fs.lstatSync(file, { bigint: true });
    const entry = `${file} ${status.size} ${status.mtimeNs}`;
    return status.isDirectory() ? [entry, ...listFiles(file)] : [entry];
  });
}

/** An origin whose `vendor/lib` is a submodule, and the library that it points to. */
export function originWithSubmodule() {
  const library = Repository.origin({ files: { 'lib.txt': 'library\n' } });
  const origin = Repository.origin();
  const clone = origin.clone();
  clone.git('submodule', 'add', `../${path.basename(library.path)}`, 'vendor/lib');
  clone.commit({});
  clone.git('push', 'origin', 'HEAD');
  return { origin, library };
}
