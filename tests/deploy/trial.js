// What every kind of deployment must be able to do.

import { Api, program, waitFor } from '../support/index.js';
import { outputOf } from '../support/processes.js';

/** The variables of a file with one NAME=value on each line. */
export function parseVariables(text) {
  const lines = text.split('\n').filter((line) => /^\w+=/.test(line));
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/, 2)));
}

/** Made as docs/deployment.md says. */
export async function makeSecrets() {
  return parseVariables(await outputOf(program('slipway'), ['secrets']));
}

export function waitUntilReady(site, url) {
  const isReady = () =>
    fetch(url).then(
      (reply) => reply.ok,
      () => false,
    );
  return waitFor(`${url} to answer`, isReady, { explain: () => site.logs() });
}

/** Adds the scripted agent, and gives the operator's client and a way to launch that agent. */
export async function connect(site, url, secrets) {
  await waitUntilReady(site, `${url}/readyz`);
  const api = new Api(url, secrets.SLIPWAY_OPERATOR_TOKEN);
  // It starts only if its own token gets through to a gateway.
  const script = 'slipway task show "$SLIPWAY_TASK_ID" >&2 && exec slipway scripted-agent';
  const profile = { name: 'scripted', command: ['sh', '-c', script], idle_timeout_s: 0 };
  await api.post('/agent-profiles', profile);
  const finish = (id) =>
    api.waitForTask(id, { workflow_step_name: 'Review' }, { explain: () => site.logs() });
  const launch = async (fields) => {
    const body = { description: 'hello', agent_profile_id: 'scripted', start_agent: true };
    return finish((await api.post('/tasks', { ...body, ...fields })).id);
  };
  return { api, launch, finish };
}

/** An engine that was given the credential "deploy" sends it to a launcher, which fails further on. */
export async function reachesCredential(api) {
  const url = 'http://127.0.0.1:1/nothing-listens';
  const causeWith = async (credential) => {
    await api.post('/repositories', { name: credential, url, credential });
    return (await api.request('GET', `/repositories/${credential}/branches`)).body.code;
  };
  return (
    (await causeWith('absent')) === 'credential_missing' &&
    (await causeWith('deploy')) === 'transport_unavailable'
  );
}
