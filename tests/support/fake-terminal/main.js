// A scripted terminal program. tests/README.md lists what it can do.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
const PROMPT = '\x1b[1;32mready>\x1b[0m ';

const folder = process.env.FAKE_AGENT_DIR;
const behaviour = JSON.parse(fs.readFileSync(path.join(folder, 'behaviour.json'), 'utf8'));
const show = (text) => process.stdout.write(text);

let draft = '';
let unparsed = '';
let inPaste = false;
let pastedAt = -Infinity;
let interrupts = 0;
let work = Promise.resolve();

function log(event, fields) {
  const entry = { event, pid: process.pid, cwd: process.cwd(), time: Date.now(), ...fields };
  fs.appendFileSync(path.join(folder, 'log.jsonl'), `${JSON.stringify(entry)}\n`);
}

async function waitForGate(gate) {
  log('waiting', { gate });
  const interruptsBefore = interrupts;
  while (interrupts === interruptsBefore && !fs.existsSync(path.join(folder, `${gate}.released`))) {
    show('\rworking');
    await sleep(100);
  }
  show('\n');
}

const DIRECTIVES = {
  wait: (gate) => waitForGate(gate || 'gate'),
  flood: (count) => show(`${'x'.repeat(99)}\n`.repeat(Number(count))),
  size: () => show(`size ${process.stdout.getWindowSize().join('x')}\n`),
  exit: (status) => process.exit(Number(status)),
};

async function readOwnTask() {
  const { SLIPWAY_URL, SLIPWAY_TOKEN, SLIPWAY_TASK_ID } = process.env;
  const headers = { authorization: `Bearer ${SLIPWAY_TOKEN}` };
  return (await fetch(`${SLIPWAY_URL}/api/v1/tasks/${SLIPWAY_TASK_ID}`, { headers })).json();
}

async function answer(text) {
  const { SLIPWAY_AGENT_MODEL: model, SLIPWAY_AGENT_MODE: mode, SLIPWAY_PLAN_MODE } = process.env;
  const task = behaviour.readsTask ? await readOwnTask() : undefined;
  log('session/prompt', { text, model, mode, planMode: SLIPWAY_PLAN_MODE === '1', task });
  show(`\n\x1b[36mtook ${text.split('\n').length} lines\x1b[0m\n`);
  for (const [, name, argument] of text.matchAll(/^@(\w+) ?(.*)$/gm)) {
    await DIRECTIVES[name]?.(argument);
  }
  show(PROMPT);
}

function pressEnter() {
  if (performance.now() - pastedAt < (behaviour.ignoreEnterMs ?? 0)) {
    log('ignored enter');
    show(`\n${PROMPT}${draft}`);
    return;
  }
  const text = draft;
  draft = '';
  work = work.then(() => answer(text));
}

function takeKey(key) {
  if (key === PASTE_START || key === PASTE_END) {
    inPaste = key === PASTE_START;
    pastedAt = performance.now();
  } else if (!inPaste && (key === '\r' || key === '\n')) {
    pressEnter();
  } else if (!inPaste && key === '\x03') {
    log('interrupt');
    interrupts += behaviour.ignoreInterrupt ? 0 : 1;
  } else {
    draft += key;
    show(key);
  }
}

function takeInput(input) {
  unparsed += input;
  const marks = [PASTE_START, PASTE_END];
  while (!marks.some((mark) => mark !== unparsed && mark.startsWith(unparsed))) {
    const key = marks.find((mark) => unparsed.startsWith(mark)) ?? unparsed[0];
    unparsed = unparsed.slice(key.length);
    takeKey(key);
  }
}

// It opens only for a process that has a controlling terminal.
fs.closeSync(fs.openSync('/dev/tty', 'r'));
log('start', { argv: process.argv.slice(2), env: process.env });
process.stdin.setRawMode(true).setEncoding('utf8').on('data', takeInput);
process.stdout.on('resize', () => log('resize', { size: process.stdout.getWindowSize() }));
show('\x1b[?2004h');
if (process.argv.length > 2) {
  await answer(process.argv[2]);
  if (!behaviour.stays) {
    process.exit(0);
  }
} else {
  show(PROMPT);
}
