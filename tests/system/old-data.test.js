// Each version's data, from tests/migrations/fixtures, opens whole under this version.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { fixtureFile, fixtureVersions } from '../migrations/fixtures.js';
import { PlainStack } from '../support/index.js';
import { startForTests } from '../support/stack.js';
import { boardOf } from '../support/workflows.js';

const STALE = `The fixture was made with other migrations than those in common/db/migrations.
If its version is unreleased, build and run tests/migrations/make-fixture to record it again.
If it is released, undo the change and put it in a new migration.`;

/** The services start on a database that has the `dump`, as after an upgrade in place. */
class UpgradedStack extends PlainStack {
  constructor({ dump }) {
    // Housekeeping would rightly change old tasks.
    super({ settings: { checkout_retention_s: 0 } });
    this.dump = dump;
  }

  async startDatabase() {
    await super.startDatabase();
    // Without an identity, engines do not take it for a restored backup.
    await this.sql(`${this.dump}\nUPDATE public.deployment SET database_identity = NULL`);
  }

  async waitUntilReady() {
    const [engine] = this.services('workflow-engine');
    const [, news] = await engine.waitForOutput(/: (ready|slipway .* cannot use .*)\n/);
    assert.equal(news, 'ready', `${STALE}\n${news}`);
    await super.waitUntilReady();
  }
}

/** `value` without the fields that `recorded` lacks: later versions may add some. */
function knownPart(value, recorded) {
  if (Array.isArray(value)) {
    return value.map((item, index) => knownPart(item, recorded?.[index]));
  }
  if (typeof value !== 'object' || typeof recorded !== 'object') {
    return value;
  }
  const names = Object.keys(recorded);
  return Object.fromEntries(names.map((name) => [name, knownPart(value[name], recorded[name])]));
}

assert.ok(fixtureVersions().includes('0.1.0'));
for (const version of fixtureVersions()) {
  test(`the data of version ${version} reads as it did, and its waiting work goes on`, async (t) => {
    const { token, replies } = JSON.parse(fs.readFileSync(fixtureFile(version, 'json'), 'utf8'));
    const dump = fs.readFileSync(fixtureFile(version, 'sql'), 'utf8');
    const stack = await startForTests({ dump }, (cleanUp) => t.after(cleanUp), UpgradedStack);
    const { api } = stack;

    for (const [route, recorded] of Object.entries(replies)) {
      assert.deepEqual(
        { [route]: knownPart(await api.get(route), recorded) },
        { [route]: recorded },
      );
    }
    assert.equal((await api.as(token).get('/tasks')).total, replies['/tasks'].total);

    const board = boardOf(api);
    const titled = (wanted) => replies['/tasks'].tasks.find(({ title }) => title === wanted);
    const agent = await stack.addAgent();
    await api.patch('/agent-profiles/fake', { command: agent.command, env: agent.env });
    await api.post('/ops/resume');
    await board.restsIn(titled('Held'), 'Review');
    assert.deepEqual(
      agent.prompts().map(({ text }) => text),
      ['Held over the upgrade'],
    );
    await board.move(titled('Admitted'), 'End');
    await api.waitForTask(titled('In line').id, ({ state }) => state !== 'queued');
    assert.doesNotMatch(stack.logs(), /^\S+ error /m);
  });
}
