import { fileURLToPath } from 'node:url';

import { FakeAgent } from './fake-agent.js';
import { waitFor } from './wait.js';

const MAIN = fileURLToPath(new URL('fake-terminal/main.js', import.meta.url));

/** The test's side of the terminal program in fake-terminal/, which logs as the fake agent does. */
export class FakeTerminal extends FakeAgent {
  settings = { kind: 'passthrough', ready_pattern: 'ready> $', quiet_ms: 100 };

  constructor({ takesArgument, ...behaviour } = {}) {
    super(behaviour);
    this.command = [process.execPath, MAIN, ...(takesArgument ? ['{{prompt}}'] : [])];
  }
}

/** The body of a request that types these keys. */
export function keys(text) {
  return { data: Buffer.from(text).toString('base64') };
}

/** Follows a task's terminal until it has shown something that matches, and returns all of it. */
export async function waitForScreen(api, taskId, pattern) {
  let shown = '';
  let after = 0;
  const probe = async () => {
    const output = await api.get(`/tasks/${taskId}/terminal?after=${after}`);
    after = output.next_after;
    shown += Buffer.from(output.data ?? '', 'base64');
    return pattern.test(shown) && shown;
  };
  return waitFor(`the terminal to show ${pattern}`, probe, { explain: () => shown });
}
