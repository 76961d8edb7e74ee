import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  BIN_DIR,
  Program,
  assertProblem,
  freePorts,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';

const stack = await useStack();

test('without --bus-listen, an invitation says what is missing', async () => {
  const { status, stderr } = await stack.cli(['launcher', 'invite']);

  assert.equal(status, 1);
  assert.match(stderr, /--bus-listen/);
});

test('the command that an invitation prints adds a launcher to `slipway up`', async () => {
  await stack.restart({ bus_listen: `127.0.0.1:${await freePorts()}`, launcher_slots: 1 });
  const [local] = await stack.api.list('/ops/launchers', 'launchers');
  assertProblem(await stack.api.request('POST', `/ops/launchers/${local.id}/revoke`, {}), {
    code: 'launcher_has_no_key',
  });
  const occupant = await stack.addAgent();
  await stack.launch(occupant, '@wait');
  await occupant.waitFor({ event: 'waiting' });
  const command = (await stack.cli(['launcher', 'invite'])).stdout;
  const env = { PATH: `${BIN_DIR}:${stack.env.PATH}`, HOME: temporaryFolder('machine') };

  const launcher = new Program('sh', ['-c', `exec env ${command}`], { env });
  await launcher.waitForOutput(/registered as launcher/);
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@mcp get_task\n@wait');
  await agent.waitFor({ event: 'mcp', value: { id: task.id } });
  assert.ok(agent.starts()[0].cwd.startsWith(env.HOME));

  // The bus secret is kept, so the launcher and its agent outlast a restart.
  await stack.restart();
  agent.release();
  await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
  launcher.signal('SIGINT');
  await waitFor('the launcher to stop', () => launcher.exit);
  assert.equal(launcher.exit.status, 0);
});
