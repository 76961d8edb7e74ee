import fs from 'node:fs';
import path from 'node:path';

import { program, readLines, temporaryFolder } from './paths.js';

/** The test's side of instant-agent.c, which answers "done" and starts in under a millisecond. */
export class InstantAgent {
  command = [program('../support/instant-agent')];

  /** `delayMs` passes between a prompt's arrival and its answer. */
  constructor({ delayMs = 0, logsText = true, fails = false } = {}) {
    this.logFile = path.join(temporaryFolder('agent'), 'prompts.log');
    fs.writeFileSync(this.logFile, '');
    this.env = {
      AGENT_LOG: this.logFile,
      ...(logsText && { AGENT_LOG_TEXT: '1' }),
      ...(fails && { AGENT_FAILS: '1' }),
      ...(delayMs > 0 && { AGENT_DELAY_MS: String(delayMs) }),
    };
  }

  /** Each prompt that reached an agent, as {timeNs, pid, text}. */
  prompts() {
    return readLines(this.logFile).map((line) => {
      const [, timeNs, pid, blocks] = line.match(/^(\d+) (\d+) ?(.*)$/s);
      const texts = JSON.parse(blocks || '[]').map((block) => block.text);
      return { timeNs: BigInt(timeNs), pid: Number(pid), text: texts.join('') };
    });
  }
}
