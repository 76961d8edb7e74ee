import { uniqueName } from './paths.js';

const TRIGGERS = ['on_enter', 'on_turn_start', 'on_turn_complete', 'on_exit'];

// Parts of a step, to be spread into one.
export const STARTS = { on_enter: ['auto_start_agent'] };
export const ADVANCES = { on_turn_complete: ['move_to_next'] };
export const PASSES_ON = { on_turn_start: ['move_to_next'] };

export const moveTo = (step) => ({ type: 'move_to_step', workflow_step_id: step });
export const runBy = (agent, fields) => ({ agent_profile: { agent_name: agent.name, ...fields } });

function stepRequest([name, step]) {
  const spelledOut = (action) => (typeof action === 'string' ? { type: action } : action);
  const triggers = TRIGGERS.map((trigger) => [trigger, step[trigger]?.map(spelledOut)]);
  return { name, ...step, ...Object.fromEntries(triggers) };
}

/**
 * Creates a workflow from an object of steps by name, in which an action may be just its type.
 * The result also has its `path`, and `addTask(step, fields)`.
 */
export async function addWorkflow(api, steps, fields = {}) {
  const body = { name: uniqueName('flow'), steps: Object.entries(steps).map(stepRequest) };
  const workflow = await api.post('/workflows', { ...body, ...fields });
  const addTask = (step, task) =>
    api.post('/tasks', { workflow_id: workflow.id, workflow_step_id: step, ...task });
  return { ...workflow, path: `/workflows/${workflow.id}`, addTask };
}

/** A task's placement and moves, such as ['Backlog', 'Spec (on_turn_start)']. */
export async function journey(api, task) {
  return (await api.history(task.id))
    .filter(({ kind }) => kind === 'created' || kind === 'moved')
    .map(({ kind, to_step_name: step, cause }) => (kind === 'moved' ? `${step} (${cause})` : step));
}

/** Shorthands for what people do to a task. */
export function boardOf(api) {
  const act = (task, action, body) => api.post(`/tasks/${task.id}/${action}`, body);
  return {
    act,
    read: (task) => api.get(`/tasks/${task.id}`),
    move: (task, step) => act(task, 'move', { workflow_step_id: step }),
    send: (task, text) => act(task, 'messages', { text }),
    /** Waits until the task is in the step, and waits for a person. */
    restsIn: (task, step) =>
      api.waitForTask(task.id, { workflow_step_name: step, waiting_for: 'input' }),
  };
}

export const promptTexts = (agent) => agent.prompts().map(({ text }) => text);
