// Slipway as users run it: `slipway up`, a member's token and the default workflow.
import assert from 'node:assert/strict';

import { childrenOf } from '../../support/processes.js';
import { Stack } from '../../support/stack.js';
import { ownCpuMs, reapedCpuMs, sum, treeCpuMs } from '../accounting.js';
import { connect } from '../postgres.js';

// A task has no launcher epoch once its agent's process is gone.
const IS_FINISHED = `launcher_epoch = 0
  AND workflow_step_id = (SELECT id FROM workflow_steps WHERE name = 'Review')`;
// Polled, so it must cost little however many tasks there are. It is too low while agents live.
const COUNT_FINISHED = `SELECT coalesce(sum(tasks), 0) - (SELECT sum(used_slots) FROM launchers)
  FROM task_tallies WHERE workflow_step_id = (SELECT id FROM workflow_steps WHERE name = 'Review')`;
const HAS_ITS_REPLY = `(SELECT string_agg(text, '' ORDER BY seq) FROM transcript
  WHERE task_id = tasks.id AND kind = 'agent') = 'done'`;

function findProcesses(stack) {
  const pids = Object.fromEntries(stack.services().map(({ service, pid }) => [service, pid]));
  const guardians = childrenOf(pids.launcher);
  assert.equal(guardians.length, 1, 'an idle launcher has one child, its guardian');
  return { ...pids, guardian: guardians[0].pid };
}

export async function start(agent, concurrency) {
  const stack = await new Stack({ settings: { launcher_slots: concurrency } }).start();
  const profile = { name: 'instant', command: agent.command, env: agent.env, idle_timeout_s: 0 };
  const { id } = await stack.api.post('/agent-profiles', profile);
  await stack.api.patch('/workspaces/default', { default_agent_profile_id: id });
  const member = await stack.api.asRole('member');

  const pids = findProcesses(stack);
  const postgres = childrenOf(stack.up.pid).find((child) => child.name === 'postgres');
  const database = connect(stack.databaseUrl);
  const count = async (condition) =>
    Number(await database.ask(`SELECT count(*) FROM tasks WHERE ${condition}`));

  return {
    api: stack.api,
    pids: { ...pids, postgres: postgres.pid },
    endpoint: {
      port: stack.port,
      path: '/api/v1/tasks',
      headers: { authorization: `Bearer ${member.token}` },
      body: (description) => ({ description, start_agent: true }),
    },
    countFinished: async () => Number(await database.ask(COUNT_FINISHED)),
    cpuMs: () => ({
      ...Object.fromEntries(Object.entries(pids).map(([name, pid]) => [name, ownCpuMs(pid)])),
      up: ownCpuMs(stack.up.pid),
      agents: sum([pids.launcher, pids.guardian].map(reapedCpuMs)),
      postgres: treeCpuMs(postgres.pid),
    }),
    ownPids: () => Object.values(pids),
    async verify(posted) {
      assert.equal(await count('true'), posted, 'each POST must store one task');
      const good = await count(`${IS_FINISHED} AND NOT has_error AND ${HAS_ITS_REPLY}`);
      assert.equal(good, posted, 'every task must be in Review with its reply');
    },
    stop() {
      database.close();
      return stack.close();
    },
  };
}
