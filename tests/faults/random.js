import { createHash } from 'node:crypto';

/** The same seed and name give the same numbers. */
export class Random {
  #drawn = 0;

  constructor(seed, name) {
    this.key = `${seed}/${name}`;
  }

  below(limit) {
    const digest = createHash('sha256').update(`${this.key}/${this.#drawn++}`).digest();
    return digest.readUInt32BE() % limit;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
