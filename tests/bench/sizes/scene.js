// What the scenarios need of an instance besides its stored tasks.
import { randomInt } from 'node:crypto';

import { Repository } from '../../support/git.js';
import { addWorkflow } from '../../support/workflows.js';
import { newName } from './instance.js';

const SAMPLE_SIZE = 1000;

/** A function that gives one of these tasks at random. */
async function sampler(stack, condition) {
  const rows = await stack.rows(
    `SELECT id FROM tasks WHERE deleted_at IS NULL AND ${condition}
      ORDER BY random() LIMIT ${SAMPLE_SIZE}`,
  );
  return () => rows[randomInt(rows.length)].id;
}

export async function addRepository(stack, github, origin = Repository.origin()) {
  const { fullName } = github.addRepository(origin, `acme/${newName('project')}`);
  return stack.addRepository(origin.url, { name: newName('repository'), github: fullName });
}

export async function setScene({ api, stack }, { github, receiver }) {
  const { incidents } = await api.get('/ops/incidents');
  const { launchers } = await api.get('/ops/launchers');
  const profile = (prefix) => ({ profile: { name: newName(prefix), idle_timeout_s: 0 } });
  const origin = Repository.origin();
  return {
    github,
    receiver,
    origin,
    instant: await api.get('/agent-profiles/instant'),
    failing: await api.get('/agent-profiles/failing'),
    scripted: await stack.addAgent(profile('scripted')),
    terminal: await stack.addTerminal(profile('terminal')),
    repository: await addRepository(stack, github, origin),
    addWorkflow: (steps) => addWorkflow(api, steps, { name: newName('workflow') }),
    // Its retries send nothing, since each of its failures needs a person to choose a branch.
    incident: incidents.find(({ category }) => category === 'base_branch_missing'),
    launcher: launchers.find(({ state }) => state === 'live'),
    anyTask: await sampler(stack, 'true'),
    failedTask: await sampler(stack, 'has_error'),
  };
}
