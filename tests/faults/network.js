// Hosts on one switch: network namespaces, joined to a bridge in the test's own namespace.
import assert from 'node:assert/strict';
import os from 'node:os';

import { outputOf } from '../support/processes.js';

assert.ok(
  process.env.SLIPWAY_TEST_ISOLATED && Object.keys(os.networkInterfaces()).join() === 'lo',
  'these tests make networks and mounts: run them through tests/support/isolate --machines',
);

const NOBODY = '02:00:00:00:00:ff';
const addressOf = (number) => `10.77.0.${number}`;

function ip(commands, hostName) {
  const where = hostName ? ['-netns', hostName] : [];
  return outputOf('ip', [...where, '-batch', '-'], { input: `${commands.join('\n')}\n` });
}

/** The test's own address. No partition covers it. */
export const SWITCH_ADDRESS = addressOf(1);
await ip([
  'link add switch type bridge',
  `address add ${SWITCH_ADDRESS}/24 dev switch`,
  'link set switch up',
]);

let lastNumber = 1;

class Host {
  constructor(number) {
    this.name = `host${number}`;
    this.address = addressOf(number);
  }

  /** The arguments of `nsenter` that run a command here. */
  enter(command) {
    return [`--net=/run/netns/${this.name}`, ...command];
  }

  /** Drops all its packets, silently. */
  unplug() {
    return ip([`link set ${this.name} nomaster`]);
  }

  plugIn() {
    return ip([`link set ${this.name} master switch`]);
  }

  /** Drops what it sends to those hosts. What they send still arrives. */
  cutFrom(hosts) {
    const misdirect = ({ address }) => `neighbour replace ${address} lladdr ${NOBODY} dev eth0`;
    return ip(hosts.map(misdirect), this.name);
  }

  rejoin(hosts) {
    const forget = ({ address }) => `neighbour delete ${address} dev eth0`;
    return ip(hosts.map(forget), this.name);
  }
}

export async function addHost() {
  const host = new Host(++lastNumber);
  const { name, address } = host;
  await ip([
    `netns add ${name}`,
    `link add ${name} type veth peer name eth0 netns ${name}`,
    `link set ${name} master switch up`,
  ]);
  await ip([`address add ${address}/24 dev eth0`, 'link set eth0 up', 'link set lo up'], name);
  return host;
}
