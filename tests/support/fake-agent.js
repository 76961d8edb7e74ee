import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { readLines, temporaryFolder } from './paths.js';
import { describePattern, matches, waitFor } from './wait.js';

const MAIN = fileURLToPath(new URL('fake-agent/main.js', import.meta.url));

/** The test's side of the scripted ACP agent in fake-agent/. tests/README.md lists what it can do. */
export class FakeAgent {
  command = [process.execPath, MAIN];

  constructor(behaviour = {}) {
    this.folder = temporaryFolder('agent');
    this.env = { FAKE_AGENT_DIR: this.folder };
    this.configure(behaviour);
    if (behaviour.named) {
      this.command[0] = path.join(this.folder, behaviour.named);
      fs.symlinkSync(process.execPath, this.command[0]);
    }
  }

  /** Replaces the behaviour of the processes that start from now on. */
  configure(behaviour) {
    const file = path.join(this.folder, 'behaviour.json');
    fs.writeFileSync(`${file}.new`, JSON.stringify(behaviour));
    fs.renameSync(`${file}.new`, file);
  }

  /** Lets every `@wait GATE`, present or future, go on. */
  release(gate = 'gate') {
    fs.writeFileSync(path.join(this.folder, `${gate}.released`), '');
  }

  /** What the agent's processes logged, each entry with `event`, `pid`, `cwd` and `time`. */
  log(pattern = {}) {
    const entries = readLines(path.join(this.folder, 'log.jsonl')).map((line) => JSON.parse(line));
    return entries.filter((entry) => matches(entry, pattern));
  }

  /** One entry for each process, with its `env` and `argv`. */
  starts() {
    return this.log({ event: 'start' });
  }

  /** One entry for each prompt, with its `text`, `model` and `mode`. */
  prompts(pattern = {}) {
    return this.log({ event: 'session/prompt', ...pattern });
  }

  /** Waits until `count` entries match a pattern, and returns the last of those. */
  waitFor(pattern, { count = 1, ...options } = {}) {
    const explain = () => this.log().map(({ event, pid, text }) => [event, pid, text].join(' '));
    const what = `the agent to log ${describePattern(pattern)} (${count} in all)`;
    return waitFor(what, () => this.log(pattern)[count - 1], { explain, ...options });
  }

  /** Waits for the agent's `count`th prompt, and returns its entry. */
  waitForPrompt(count = 1) {
    return this.waitFor({ event: 'session/prompt' }, { count });
  }
}
