// The web app with 10,000 tasks and a transcript of 10,000 messages, at rest and in a storm.
import assert from 'node:assert/strict';
import os from 'node:os';

import { DESKTOP, countAppBytes, launchChromium } from '../browser/support/browser.js';
import { Stack } from '../support/stack.js';
import { Load } from './load.js';

const TASKS = 10_000;
const MESSAGES = 10_000;
const MESSAGES_IN_TURN = 1000;
const RUNS = 5;
const STORM_LAUNCHES_PER_S = 500;
const STEPS = ['Backlog', 'In Progress', 'Review', 'Done'];
const SLOW = { timeoutMs: 300_000 };

/** Directives for pairs of messages: a tool call, then some Markdown. */
function chatter(pairs, between = '') {
  const pair = (n) => `@tool read file-${n}.c\n@say Part **${n}** of \`work\` is done.\n${between}`;
  return Array.from({ length: pairs }, (_, n) => pair(n)).join('');
}

function withClients(count, client) {
  return Promise.all(Array.from({ length: count }, client));
}

async function fillBoard(api) {
  let made = 0;
  await withClients(32, async () => {
    while (made < TASKS) {
      made += 1;
      const description = `Task number ${made}.\n${'Some detail of the work. '.repeat(20)}`;
      await api.post('/tasks', { description, workflow_step_id: STEPS[made % STEPS.length] });
    }
  });
}

async function fillTranscript(stack) {
  const task = await stack.launch(await stack.addAgent(), 'Talk at length');
  for (let sent = 0; sent < MESSAGES; sent += MESSAGES_IN_TURN) {
    await stack.api.post(`/tasks/${task.id}/messages`, { text: chatter(MESSAGES_IN_TURN / 2) });
    await stack.api.waitForTask(task.id, { waiting_for: 'input' }, SLOW);
  }
  assert.ok((await stack.api.messages(task.id)).length >= MESSAGES);
  return task;
}

/** The result stops the storm, and gives the launches a second that reached their agents. */
async function startStorm(stack) {
  const agent = await stack.addInstantAgent();
  const endpoint = {
    port: stack.port,
    path: '/api/v1/tasks',
    headers: { authorization: `Bearer ${stack.token}` },
    body: (description) => ({ description, agent_profile_id: agent.id, start_agent: true }),
  };
  const stop = new AbortController();
  const rate = new Load({ endpoint }, agent).steady(STORM_LAUNCHES_PER_S, stop.signal);
  return () => {
    stop.abort();
    return rate;
  };
}

/** Runs in the page: notes when each condition first holds, as of the frame that shows it. */
function installStopwatch() {
  window.whenShown = (selector, text = '') =>
    new Promise((resolve) => {
      const look = () =>
        document.querySelector(selector)?.textContent.includes(text)
          ? setTimeout(() => resolve(performance.now()))
          : requestAnimationFrame(look);
      requestAnimationFrame(look);
    });
  window.usable = window.whenShown('.card, .entry .prose strong');
}

/** Runs in the page: the milliseconds from a click, or from typing, until something shows. */
async function timeInput({ target, type, selector, text }) {
  const element = document.querySelector(target);
  const beganMs = performance.now();
  if (type) {
    element.value = type;
    element.dispatchEvent(new Event('input'));
  } else {
    element.click();
  }
  return (await window.whenShown(selector, text)) - beganMs;
}

/** Each visit has an empty cache. */
async function visit(browser, stack, address, inputs) {
  const page = await browser.newPage({ viewport: DESKTOP });
  await page.addInitScript(installStopwatch);
  await page.goto(`${stack.url}${address}#token=${stack.token}`, { waitUntil: 'commit' });
  const times = [await page.evaluate(() => window.usable)];
  const bytes = await page.evaluate(countAppBytes);
  for (const input of inputs) {
    times.push(await page.evaluate(timeInput, input));
  }
  await page.close();
  return { times, bytes };
}

const BOARD_INPUTS = [
  { target: '[type=search]', type: 'number 4242.', selector: '.card', text: 'number 4242.' },
  { target: '.card', selector: '.panel h1' },
];
const TRANSCRIPT_INPUTS = [{ target: '.entry-tool_call summary', selector: 'details pre' }];
const MEASURES = [
  'board: load until cards show',
  'board: search',
  'board: open a preview',
  'transcript: load until its end shows',
  'transcript: open a tool call',
];

async function measure(browser, stack, task, title) {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    const board = await visit(browser, stack, '/', BOARD_INPUTS);
    const transcript = await visit(browser, stack, `/tasks/${task.id}`, TRANSCRIPT_INPUTS);
    runs.push({ board, transcript, times: [...board.times, ...transcript.times] });
  }
  console.log(`\n${title.padEnd(40)} median   worst (ms, of ${RUNS})`);
  MEASURES.forEach((name, index) => {
    const times = runs.map((run) => Math.round(run.times[index])).sort((a, b) => a - b);
    const figures = [times[RUNS >> 1], times.at(-1)].map((time) => String(time).padStart(7));
    console.log(`${name.padEnd(40)}${figures.join(' ')}`);
  });
  return runs[0];
}

const stack = await new Stack().start();
const browser = await launchChromium();
try {
  console.log(
    `${os.cpus().length} cores, ${os.cpus()[0].model}; load ${os.loadavg()[0].toFixed(1)}`,
  );
  await fillBoard(stack.api);
  const task = await fillTranscript(stack);
  const { board, transcript } = await measure(browser, stack, task, 'At rest');

  // The open transcript grows too, by about 20 messages a second.
  await stack.api.post(`/tasks/${task.id}/messages`, { text: chatter(1500, '@sleep 100\n') });
  await stack.api.waitForTask(task.id, { state: 'running' });
  const stopStorm = await startStorm(stack);
  await measure(browser, stack, task, 'In a storm');
  console.log(`\nThe storm ran at ${(await stopStorm()).toFixed(0)} launches a second.`);
  const sizes = [board, transcript].map(({ bytes }) => (bytes / 1000).toFixed(1));
  console.log(`First load, compressed: ${sizes[0]} kB for the board, ${sizes[1]} kB for a task.`);
} finally {
  await browser.close();
  await stack.close();
}
