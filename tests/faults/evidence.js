// What a run leaves behind: the agents' journal, the stored rows and the living processes.
import fs from 'node:fs';

import { readLines } from '../support/paths.js';

const AT_US = (column) => `(extract(epoch FROM ${column}) * 1e6)::bigint AS "atUs"`;

export const BUSY_TASKS = `
  SELECT id, external_id, state, waiting_for FROM tasks
   WHERE state IN ('queued', 'starting', 'running') OR launcher_epoch <> 0`;

const QUERIES = {
  tasks: `SELECT t.id, t.external_id AS name, t.state, t.has_error AS "hasError",
                 t.archived_at IS NOT NULL AS archived, s.name AS step, l.name AS launcher
            FROM tasks t JOIN workflow_steps s ON s.id = t.workflow_step_id
            LEFT JOIN launchers l ON l.id = t.launcher_id`,
  history: `SELECT task_id AS "taskId", kind, to_step_name AS step, ${AT_US('created_at')}
              FROM history ORDER BY task_id, seq`,
  failures: `SELECT task_id AS "taskId", cause, ${AT_US('min(occurred_at)')}
               FROM failure_states GROUP BY task_id, cause, occurred_at`,
  answers: `SELECT task_id AS "taskId", string_agg(text, '' ORDER BY seq) AS text
              FROM transcript WHERE kind = 'agent' GROUP BY task_id`,
  messages: `SELECT task_id AS "taskId", id, text FROM transcript
              WHERE kind = 'user' AND NOT continues`,
  busyTasks: BUSY_TASKS,
  takenSlots: 'SELECT name, used_slots FROM launchers WHERE used_slots <> 0',
};

/** The test has process ids of its own, so it sees no other's agents. */
export function livingAgents() {
  const isAgent = (pid) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/exe`).endsWith('/witness-agent');
    } catch {
      return false;
    }
  };
  return fs.readdirSync('/proc').filter(isAgent);
}

export async function gatherEvidence(server, workload, faults) {
  const journal = readLines(workload.journal).map((line) => {
    const [atUs, pid, taskId, event, name] = line.split(' ');
    return { atUs: Number(atUs), pid, taskId, event, name };
  });
  const evidence = { journal, prompts: workload.prompts, faults, agents: livingAgents() };
  for (const [name, query] of Object.entries(QUERIES)) {
    evidence[name] = await server.rows(query);
  }
  return evidence;
}
