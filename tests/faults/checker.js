// The verdict on a run, from its evidence alone. Each check yields what it finds wrong.
import { LEASE_MS } from './schedule.js';
import { WIP_LIMITS } from './workload.js';

const LAUNCHER_CAUSES = ['launcher_lost', 'delivery_uncertain', 'launcher_gone'];
// An engine that has itself lost the database watches a whole lease again before it ends one.
const NOTICED_WITHIN_US = LEASE_MS * 1000;
const FINAL_STEPS = ['Review', 'Finished'];

function groupBy(rows, field) {
  const groups = new Map();
  for (const row of rows) {
    groups.set(row[field], groups.get(row[field]) ?? []);
    groups.get(row[field]).push(row);
  }
  return groups;
}

/** Each task with its own rows of every kind. */
function casesOf(evidence) {
  const kinds = ['prompts', 'journal', 'history', 'failures', 'answers', 'messages'];
  const groups = kinds.map((kind) => [kind, groupBy(evidence[kind], 'taskId')]);
  const partsOf = (id) => groups.map(([kind, byTask]) => [kind, byTask.get(id) ?? []]);
  return evidence.tasks.map((task) => ({ ...task, ...Object.fromEntries(partsOf(task.id)) }));
}

function* checkWrites(evidence, cases) {
  const stored = new Map(cases.map((task) => [task.id, task]));
  for (const { name, taskId, messageId, text } of evidence.prompts) {
    const task = stored.get(taskId);
    const copies = task?.messages.filter((message) => message.text === text) ?? [];
    if (!task || (messageId && !copies.some(({ id }) => id === messageId))) {
      yield `lost write: ${name} was acknowledged, and is not stored`;
    } else if (copies.length > 1) {
      yield `repeated write: ${name} is stored ${copies.length} times`;
    }
  }
  for (const task of cases.filter(({ prompts }) => prompts.length === 0)) {
    yield `repeated write: nobody was told of task ${task.id}, ${task.name}`;
  }
}

function* checkFailures(task, faults) {
  for (const { cause, atUs } of task.failures) {
    const explains = ({ explainsFailures, target, fromUs, untilUs }) =>
      explainsFailures &&
      (target === 'database' || target === task.launcher) &&
      fromUs <= atUs &&
      atUs <= untilUs + NOTICED_WITHIN_US;
    if (!LAUNCHER_CAUSES.includes(cause) || !faults.some(explains)) {
      const when = new Date(atUs / 1000).toISOString();
      yield `unexplained failure: ${task.name} on ${task.launcher} got ${cause} at ${when}`;
    }
  }
}

/** The times at which a person asked again, by a message after `delivery_uncertain`. */
function repeatRequestsUs({ failures, history }) {
  const answerTo = (failure) =>
    history.find(({ kind, atUs }) => kind === 'message_sent' && atUs >= failure.atUs);
  const doubts = failures.filter(({ cause }) => cause === 'delivery_uncertain');
  return doubts.flatMap((failure) => answerTo(failure)?.atUs ?? []);
}

/** Each repeat needs a request of its own, made before it. */
function hasUnaskedRepeat(task, arrivals) {
  const requestsUs = repeatRequestsUs(task);
  const isRepeat = ({ name }, index) => arrivals.findIndex((one) => one.name === name) < index;
  return arrivals
    .filter(isRepeat)
    .some(({ atUs }, index) => requestsUs.filter((askedUs) => askedUs <= atUs).length <= index);
}

function* checkDeliveries(task) {
  const showsFailure = (task.hasError || task.archived) && task.failures.length > 0;
  const arrivals = task.journal.filter(({ event }) => event === 'prompt');
  const arrivalOf = ({ name }) => arrivals.find((arrival) => arrival.name === name);
  for (const [index, prompt] of task.prompts.entries()) {
    // A failure cannot explain a prompt that the next one had already passed.
    const passedUs = task.prompts.slice(index).map(arrivalOf).find(Boolean)?.atUs ?? Infinity;
    const isExplained = showsFailure && task.failures.some(({ atUs }) => atUs <= passedUs);
    if (!arrivalOf(prompt) && !isExplained) {
      yield `lost prompt: ${prompt.name} reached no agent, and no failure of its task says why`;
    }
  }
  if (hasUnaskedRepeat(task, arrivals)) {
    yield `repeated prompt: agents got ${arrivals.map(({ name }) => name).join(', ')}`;
  }
  if (!showsFailure && !FINAL_STEPS.includes(task.step)) {
    yield `stuck: ${task.name} is ${task.state} in ${task.step}`;
  }
}

/** Each failure may have cut one answer short. The rest are whole, once, and in order. */
function* checkOutput(task) {
  const stored = task.answers[0]?.text ?? '';
  const chunksOf = (name) => task.prompts.find((prompt) => prompt.name === name)?.chunks ?? 0;
  let position = 0;
  let cutShort = 0;
  for (const { name } of task.journal.filter(({ event }) => event === 'prompt')) {
    let chunk = 1;
    while (chunk <= chunksOf(name) && stored.startsWith(`${name}:${chunk} `, position)) {
      position += `${name}:${chunk++} `.length;
    }
    cutShort += chunk <= chunksOf(name) ? 1 : 0;
  }
  if (position < stored.length || cutShort > task.failures.length) {
    yield `wrong output: ${task.name} has "${stored}"`;
  }
}

function* checkExecutions({ name, journal, failures }) {
  if (journal.some(({ event }) => event === 'overlap')) {
    yield `two executions: an agent of ${name} started while an earlier one lived`;
  }
  for (const { atUs } of failures) {
    const earlier = journal.filter((line) => line.atUs < atUs).map(({ pid }) => pid);
    if (journal.some((line) => line.atUs > atUs && earlier.includes(line.pid))) {
      yield `survivor: an agent of ${name} went on after its execution had been given up`;
    }
  }
}

/** +1 and -1 for each stay in the step. One that began in its queue counts from the admission. */
function* slotChanges({ history }, step) {
  let sinceUs;
  for (const event of history) {
    if (sinceUs && (event.kind === 'moved' || event.kind === 'archived')) {
      yield* [
        { atUs: sinceUs, change: 1 },
        { atUs: event.atUs, change: -1 },
      ];
      sinceUs = undefined;
    }
    if (['created', 'moved', 'admitted'].includes(event.kind) && event.step === step) {
      sinceUs = event.atUs;
    }
  }
  if (sinceUs) {
    yield { atUs: sinceUs, change: 1 };
  }
}

/** The most tasks that each limited step held at once. */
export function peakLoads(evidence) {
  const cases = casesOf(evidence);
  return Object.keys(WIP_LIMITS).map((step) => {
    const changes = cases.flatMap((task) => [...slotChanges(task, step)]);
    changes.sort((one, other) => one.atUs - other.atUs || one.change - other.change);
    let load = 0;
    const peak = changes.reduce((most, { change }) => Math.max(most, (load += change)), 0);
    return { step, peak, limit: WIP_LIMITS[step] };
  });
}

function* checkLeftovers(evidence) {
  for (const { step, peak, limit } of peakLoads(evidence)) {
    if (peak > limit) {
      yield `WIP overrun: ${step} held ${peak} tasks, and its limit is ${limit}`;
    }
  }
  yield* evidence.busyTasks.map((task) => `stuck: ${JSON.stringify(task)}`);
  yield* evidence.takenSlots.map((launcher) => `stuck: ${JSON.stringify(launcher)}`);
  yield* evidence.agents.map((pid) => `orphan: agent ${pid} is still alive`);
}

export function violations(evidence) {
  const cases = casesOf(evidence);
  return [
    ...checkWrites(evidence, cases),
    ...cases.flatMap((task) => [
      ...checkFailures(task, evidence.faults),
      ...checkDeliveries(task),
      ...checkOutput(task),
      ...checkExecutions(task),
    ]),
    ...checkLeftovers(evidence),
  ];
}
