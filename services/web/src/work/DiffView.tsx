import type { FileChange } from '@schema';
import { useMemo, useState } from 'preact/hooks';

import { call } from '../api/client';
import { useTask } from '../task/feed';
import { Button } from '../ui/Button';
import { Loading, ProblemNote } from '../ui/Note';
import { useLoad } from '../ui/hooks';

const LINES_AT_ONCE = 1000;

interface Line {
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  before?: number;
  after?: number;
}

/** The lines of one file's unified diff, from its first hunk on, with their numbers. */
function parse(diff: string): Line[] {
  const lines: Line[] = [];
  let [before, after] = [0, 0];
  for (const text of diff.replace(/\n$/, '').split('\n')) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      lines.push({ kind: 'note', text });
    } else if (lines.length === 0) {
      continue;
    } else if (text.startsWith('+')) {
      lines.push({ kind: 'added', text, after: after++ });
    } else if (text.startsWith('-')) {
      lines.push({ kind: 'removed', text, before: before++ });
    } else if (text.startsWith(' ')) {
      lines.push({ kind: 'same', text, before: before++, after: after++ });
    } else {
      lines.push({ kind: 'note', text });
    }
  }
  return lines;
}

export function DiffView({ rowId, file }: { rowId?: string; file: FileChange }) {
  const request = { task_id: useTask().task.id, task_repository_id: rowId, path: file.path };
  const { data, problem, reload } = useLoad(
    (signal) => call('get_task_diff', request, signal),
    [file],
  );
  const lines = useMemo(() => parse(data?.text ?? ''), [data?.text]);
  const [shown, setShown] = useState(LINES_AT_ONCE);
  if (!data) {
    return problem ? <ProblemNote problem={problem} onRetry={reload} /> : <Loading />;
  }
  if (lines.length === 0) {
    return (
      <p class="diff-empty muted">
        {file.binary
          ? 'This file is not text, or is too large to compare.'
          : 'No line has changed.'}
      </p>
    );
  }
  return (
    <div class="diff mono">
      {lines.slice(0, shown).map(({ kind, text, before, after }) => (
        <div class={`diff-${kind}`}>
          <span class="diff-number">{before}</span>
          <span class="diff-number">{after}</span>
          <span class="plain">{text}</span>
        </div>
      ))}
      {lines.length > shown && (
        <Button look="quiet" icon="down" onClick={() => setShown(shown + LINES_AT_ONCE)}>
          Show more lines
        </Button>
      )}
    </div>
  );
}
