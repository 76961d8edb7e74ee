// The faults. A round has every kind once, in several lanes that run side by side. The seed picks
// each lane's replica, order and pauses.
import { setTimeout as sleep } from 'node:timers/promises';

export const LEASE_MS = 12_000;

const SHORT_MS = 1500;
const LONG_MS = LEASE_MS + 3000;
// A lease counts from its last renewal, and the services need a moment to connect again.
const SURVIVABLE_OUTAGE_MS = (LEASE_MS * 2) / 3;
const ROUNDS_PER_LONG_OUTAGE = 4;

async function hold(begin, durationMs, end) {
  await begin();
  await sleep(durationMs);
  await end();
}

const restart = (signal) => async (replica) => {
  await replica.stop(signal);
  replica.start();
};
const freeze = (durationMs) => (replica) =>
  hold(
    () => replica.signal('SIGSTOP'),
    durationMs,
    () => replica.signal('SIGCONT'),
  );
const partition = (durationMs) => (replica) =>
  hold(
    () => replica.host.unplug(),
    durationMs,
    () => replica.host.plugIn(),
  );

const REPLICA_FAULTS = {
  SIGKILL: restart('SIGKILL'),
  SIGTERM: restart('SIGTERM'),
  'short SIGSTOP': freeze(SHORT_MS),
  'long SIGSTOP': freeze(LONG_MS),
  'short partition': partition(SHORT_MS),
  'long partition': partition(LONG_MS),
  'cut from the database': ({ host }, { hosts }) =>
    hold(
      () => host.cutFrom(hosts),
      4000,
      () => host.rejoin(hosts),
    ),
};

const restartDatabase = (signal, durationMs) => (database) =>
  hold(
    () => database.primary.stop(signal),
    durationMs,
    () => database.primary.start(),
  );

const DATABASE_FAULTS = {
  restart: restartDatabase('SIGINT', 0),
  crash: restartDatabase('SIGQUIT', 0),
  'long outage': restartDatabase('SIGQUIT', LONG_MS),
  async promotion(database) {
    // Unplugged first, so that no client is told of its end.
    await database.primary.host.unplug();
    await database.primary.kill();
    await database.promote();
  },
};

// Only these may cost a launcher its turns.
const FATAL_TO_TURNS = ['SIGKILL', 'long SIGSTOP', 'long partition'];

export class Schedule {
  /** Each is {kind, target, fromUs, untilUs, explainsFailures}. A launcher's target is its name. */
  faults = [];
  #rounds = 0;

  constructor(cluster, random) {
    Object.assign(this, { cluster, random });
  }

  async #record(kind, target, inflict) {
    const fault = { kind, target, fromUs: Date.now() * 1000 };
    this.faults.push(fault);
    await inflict();
    return Object.assign(fault, { untilUs: Date.now() * 1000 });
  }

  async #strike(replica, kind) {
    // A launcher that is still starting has no turn to lose.
    await replica.waitUntilServing();
    const inflict = () => REPLICA_FAULTS[kind](replica, this.cluster.database);
    const fault = await this.#record(kind, replica.name, inflict);
    fault.explainsFailures = replica.service === 'launcher' && FATAL_TO_TURNS.includes(kind);
  }

  async #strikeDatabase(kind) {
    const { database } = this.cluster;
    const fault = await this.#record(kind, 'database', () => DATABASE_FAULTS[kind](database));
    fault.explainsFailures = fault.untilUs - fault.fromUs > SURVIVABLE_OUTAGE_MS * 1000;
    if (kind === 'promotion') {
      await sleep(SHORT_MS);
      await database.standby.host.plugIn();
      await database.renewStandby();
    }
  }

  #on(replica, kinds) {
    return kinds.map((kind) => () => this.#strike(replica, kind));
  }

  /** The third engine is spared, and the third launcher meets only what its turns must survive. */
  #lanes() {
    const [engines, launchers, gateways, projectors] = [
      'workflow-engine',
      'launcher',
      'gateway',
      'error-projector',
    ].map((service) => this.random.shuffled(this.cluster.replicas(service)));
    const mild = ['SIGKILL', 'SIGTERM', 'short SIGSTOP', 'short partition'];
    const long = () => this.random.pick(['long SIGSTOP', 'long partition']);
    const outages = ['restart', 'crash', 'promotion'];
    if (++this.#rounds % ROUNDS_PER_LONG_OUTAGE === 0) {
      outages.push('long outage');
    }
    return [
      this.#on(launchers[0], ['SIGKILL', 'long SIGSTOP']),
      this.#on(launchers[1], ['SIGKILL', 'long partition']),
      this.#on(engines[0], ['SIGKILL', long()]),
      this.#on(engines[1], [...mild, 'cut from the database']),
      this.#on(gateways[0], [...mild, 'cut from the database']),
      this.#on(projectors[0], [...mild, 'cut from the database']),
      // One lane, since outages that overlap would add up to more than a lease.
      [
        ...outages.map((kind) => () => this.#strikeDatabase(kind)),
        ...this.#on(launchers[2], ['short SIGSTOP', 'short partition']),
        ...this.#on(launchers[2], this.#rounds % 2 === 0 ? ['SIGTERM'] : []),
      ],
    ];
  }

  async runRound() {
    const plan = (lane) =>
      this.random.shuffled(lane).map((strike) => [1500 + this.random.below(1500), strike]);
    const follow = async (steps) => {
      for (const [pauseMs, strike] of steps) {
        await sleep(pauseMs);
        await strike();
      }
    };
    await Promise.all(this.#lanes().map(plan).map(follow));
  }
}
