// Engines that listen on every interface, behind a name whose addresses change.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';

import { temporaryFolder, usePlainStack } from '../support/index.js';
import { outputOf } from '../support/processes.js';
import { SWITCH_ADDRESS } from './network.js';

const PORT = 8400;

const hostsFile = path.join(temporaryFolder('hosts'), 'hosts');
const pointName = (address) => fs.writeFileSync(hostsFile, `${address} engines.test\n`);
pointName(SWITCH_ADDRESS);
await outputOf('mount', ['--bind', hostsFile, '/etc/hosts']);

const stack = await usePlainStack({}, after);

test('a launcher follows a name to an engine that has moved', async () => {
  const [engine] = stack.services('workflow-engine');
  await stack.end(stack.services('launcher')[0]);
  await stack.end(engine);
  const moveTo = (address) => {
    pointName(address);
    return stack.add('workflow-engine', { ...engine.settings, bus_listen: `${address}:${PORT}` });
  };
  const before = await moveTo('127.0.0.2');
  await stack.addLauncher({ engines: `engines.test:${PORT}` });
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@wait');
  await agent.waitFor({ event: 'waiting' });

  await stack.end(before, 'SIGKILL');
  await moveTo('127.0.0.3');
  agent.release();

  await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
  assert.equal(agent.starts().length, 1);
});

test('an engine on 0.0.0.0 advertises the interface with the default route', async () => {
  const ip = (command) => outputOf('ip', command.split(' '));
  await ip('link add uplink type veth peer name far');
  await ip('address add 10.78.0.1/24 dev uplink');
  await ip('link set uplink up');
  await ip('link set far up');
  await ip('route add default via 10.78.0.2');

  const bus_listen = `0.0.0.0:${PORT + 1}`;
  const engine = await stack.add('workflow-engine', { bus_listen });

  const [, advertised] = await engine.waitForOutput(/others dial (\S+)/);
  assert.equal(advertised, `10.78.0.1:${PORT + 1}`);
  await stack.addLauncher({ engines: advertised });
});
