/** More than a request looks at. */
export const CROWD = 10_001;

/** Makes a resting task one of a CROWD just like it, in far less time than the API would take. */
export function addCrowd(stack, task) {
  const copy = `
    WITH original AS (SELECT * FROM tasks WHERE id = :'id'),
         copies AS (
           INSERT INTO tasks
           SELECT copy.* FROM original, generate_series(2, :count) AS n,
                  jsonb_populate_record(ROW(original.*)::tasks, jsonb_build_object(
                    'id', left(id::text, 28) || lpad(to_hex(n), 8, '0'))) AS copy
           RETURNING id),
         sessions AS (
           INSERT INTO other_sessions
           SELECT copy.* FROM other_sessions s, copies,
                  jsonb_populate_record(s, jsonb_build_object('task_id', copies.id)) AS copy
            WHERE s.task_id = :'id')
    INSERT INTO task_tallies AS tally
           (workflow_step_id, state, waiting_for, has_error, archived, share, tasks)
    SELECT workflow_step_id, state, waiting_for, has_error, archived_at IS NOT NULL, 0, :count - 1
      FROM original
        ON CONFLICT ON CONSTRAINT task_tallies_pkey DO UPDATE SET tasks = tally.tasks + excluded.tasks`;
  return stack.sql(copy, { id: task.id, count: CROWD });
}
