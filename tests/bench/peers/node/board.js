// The board has one row for each task, and no sessions, transcript or history.
// A task is {id, text}, where the text is the prompt on the way in and the reply on the way out.
import pg from 'pg';

// It may insert, because on a workflow engine the workflow is the task's first durable record.
const ENTER_PROGRESS = `INSERT INTO tasks (id, prompt, state)
  SELECT id, text, 'In Progress' FROM unnest($1::uuid[], $2::text[]) AS given (id, text)
  ON CONFLICT (id) DO UPDATE SET state = excluded.state`;
const ENTER_REVIEW = `UPDATE tasks
  SET state = 'Review', reply = ($2::text[])[array_position($1::uuid[], id)]
  WHERE id = ANY ($1)`;

/** Calls that arrive while a write is in flight share the next one, and resolve once it commits. */
function groupCommit(write) {
  let waiting = [];
  let isWriting = false;

  async function drain() {
    while (waiting.length > 0) {
      const batch = waiting;
      waiting = [];
      await write(batch.map(({ task }) => task)).then(
        () => batch.forEach(({ resolve }) => resolve()),
        (error) => batch.forEach(({ reject }) => reject(error)),
      );
    }
    isWriting = false;
  }

  return (task) =>
    new Promise((resolve, reject) => {
      waiting.push({ task, resolve, reject });
      if (!isWriting) {
        isWriting = true;
        setImmediate(drain);
      }
    });
}

export function openBoard({ url, pool: connections }) {
  const pool = new pg.Pool({
    connectionString: url,
    max: connections,
    idleTimeoutMillis: 0,
    // The table starts empty, and a plan cached then must not scan it once it has grown.
    options: '-c enable_seqscan=off',
  });

  /** A function that writes one task, through a statement that takes many ids and their texts. */
  const writer = (name, text) =>
    groupCommit((tasks) => {
      const values = [tasks.map((task) => task.id), tasks.map((task) => task.text)];
      return pool.query({ name, text, values });
    });

  const finish = writer('review', ENTER_REVIEW);
  let finished = 0;
  return {
    writer,
    enterProgress: writer('progress', ENTER_PROGRESS),
    async enterReview(task) {
      await finish(task);
      finished += 1;
    },
    countFinished: () => finished,
  };
}
