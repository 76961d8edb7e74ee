// A reader of the manual: a user with an instance, an agent and a clone at ~/code/billing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { GitHub, GitServer, Receiver, Repository, git, program, waitFor } from '../index.js';
import { PROJECT_DIR } from '../paths.js';
import { freePorts } from '../ports.js';
import { run } from '../processes.js';
import { useStack } from '../stack.js';

const SECRET = 'stand-in-token-0123456789';

const OTHER_HOST = /:\/\/(?!127\.0\.0\.1:)|\w@[\w.-]+:|:7400\b/;

const PRELUDE = `set -e -o pipefail
  curl() { command curl --fail-with-body "$@"; }
  newest() { slipway "$1" list --json | grep -o '"id":"[^"]*' | sed -n '1s/.*"//p'; }
  cd ~/code/billing`;

/** What a page takes for granted, besides a finished task if it speaks of one. */
const GIVEN = {
  'docs/changes.md': ({ stack }, { id }) => {
    const tasks = path.join(stack.dataDir, 'launchers/1/tasks', id.at(-1));
    const folder = fs.readdirSync(tasks).find((name) => name.startsWith(id));
    new Repository(path.join(tasks, folder, 'billing')).write({ 'src/login.c': 'int main;\n' });
  },
  'docs/incidents.md': (reader) => reader.causeIncident(),
  'docs/logs.md': ({ stack }, task) => waitFor('a log', () => stack.logs().includes(task.id)),
  'docs/mcp.md': ({ api }, task) => api.post(`/tasks/${task.id}/plan`, { text: 'A plan' }),
  'docs/recovery.md': (reader) => reader.causeIncident(),
  'docs/scheduling.md': (reader) => reader.addScriptedAgent('trainer'),
  'docs/webhooks.md': ({ api }) => api.post('/workspaces', { name: 'billing' }),
};

export class Reader {
  static async start() {
    const [github, receiver] = [await GitHub.start(), await Receiver.start()];
    const settings = { ...github.settings, bus_listen: `127.0.0.1:${await freePorts()}` };
    const stack = await useStack({ settings, programs: [program('slipway')] });
    const origin = Repository.origin();
    const open = await GitServer.start(origin);
    const closed = await GitServer.start(origin, { credentials: `x-access-token:${SECRET}` });
    const reader = Object.assign(new Reader(), { stack, api: stack.api, origin });
    reader.standIns = [
      [/http:\/\/127\.0\.0\.1:7400/g, stack.url],
      [/https:\/\/github\.com\/acme\/app\.git/g, open.url],
      [/https:\/\/github\.com\/acme\/billing-api/g, `${closed.url} --name billing-api`],
      [/https:\/\/pager\.example\/slipway/g, receiver.url],
      [/USER:PASSWORD@HOST/g, '127.0.0.1:1'],
      [/THE_OPERATOR_TOKEN/g, stack.token],
      [/\bTASK\b|\$SLIPWAY_TASK_ID/g, () => '$(newest task)'],
      [/\b5c1e90ab\b/g, () => '$(newest incident)'],
      [/\bSTAMP\b/g, () => reader.stamp],
      [/\bbuild-3\b/g, '1'],
    ];
    await reader.#furnishHome(github);
    return reader;
  }

  async #furnishHome(github) {
    const home = new Repository(this.stack.home);
    const clone = path.join(home.path, 'code/billing');
    git(home.path, 'clone', '--quiet', this.origin.url, clone);
    home.write({
      '.gitconfig': '[user]\nname = Reader\nemail = reader@example.invalid\n',
      'token.txt': SECRET,
      'code/billing/notes.md': 'Notes\n',
      'code/billing/plan.md': 'Another plan\n',
    });
    for (const folder of ['docs', 'deploy']) {
      fs.symlinkSync(path.join(PROJECT_DIR, folder), path.join(clone, folder));
    }
    const standIn = '#!/bin/sh\nexec slipway scripted-agent\n';
    fs.writeFileSync(path.join(this.stack.pathDir, 'claude-agent-acp'), standIn, { mode: 0o755 });
    const { fullName } = github.addRepository(this.origin);
    await this.stack.addRepository(clone, { name: 'billing', github: fullName });
    this.agent = await this.addScriptedAgent('scripted');
  }

  addScriptedAgent(name) {
    return this.api.post('/agent-profiles', { name, command: ['slipway', 'scripted-agent'] });
  }

  async finishTask(repository = 'billing') {
    const repositories = [{ repository_id: repository }];
    const { id } = await this.stack.launch(this.agent, 'Fix the login', { repositories });
    return this.api.waitUntilSettled(id);
  }

  /** A launch fails for want of its repository, which then appears. */
  async causeIncident() {
    const folder = path.join(this.stack.home, `late-${this.stamp ?? 'first'}`);
    const task = await this.finishTask((await this.stack.addRepository(folder)).id);
    this.stamp = task.status_summary.active_error.stamp;
    git(this.stack.home, 'clone', '--quiet', this.origin.url, folder);
    await waitFor('an incident', async () => (await this.api.get('/ops/incidents')).incidents[0]);
  }

  #script(line) {
    const filled = this.standIns.reduce((text, [from, to]) => text.replace(from, to), line);
    assert.doesNotMatch(filled, OTHER_HOST, `this host needs a stand-in: ${line}`);
    // `set -e` overlooks a failure on the left of &&.
    return /\s# fails/.test(line)
      ? `{ ${filled}\n} && exit 1; test $? = 1`
      : `${filled}\ntest $? = 0`;
  }

  /** Runs a page's lines in one shell, and returns how that ended. */
  async follow(name, lines) {
    const task = lines.some((line) => /TASK/.test(line)) && (await this.finishTask());
    await GIVEN[name]?.(this, task);
    const script = [PRELUDE, 'set -v', ...lines.map((line) => this.#script(line))].join('\n');
    const { env, token, databaseUrl } = this.stack;
    const result = await run('bash', ['-c', script], {
      env: { ...env, TOKEN: token, SLIPWAY_DATABASE_URL: databaseUrl },
      input: '',
    });
    await this.api.post('/ops/launchers/1/undrain');
    return result;
  }
}
