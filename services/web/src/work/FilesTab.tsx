import type { CheckoutChanges, FileChange } from '@schema';
import { useState } from 'preact/hooks';

import { useCatalog } from '../state/catalog';
import { setQuery } from '../state/router';
import { Button } from '../ui/Button';
import { Disclosure } from '../ui/Disclosure';
import { Empty, Loading, Note, ProblemNote } from '../ui/Note';
import { count } from '../ui/wording';
import { DiffView } from './DiffView';
import { NoCheckout, useChanges } from './changes';

const FILES_AT_ONCE = 100;
/** The first few diffs open by themselves, unless they are long. */
const OPEN_FILES = 8;
const OPEN_LINES = 400;

function LineCounts({ added_lines: added, removed_lines: removed }: FileChange | CheckoutChanges) {
  return (
    <span class="line-counts mono">
      {added > 0 && <span class="tone-done">+{added}</span>}
      {removed > 0 && <span class="tone-failed">−{removed}</span>}
    </span>
  );
}

function ChangedFile({
  checkout,
  file,
  early,
}: {
  checkout: CheckoutChanges;
  file: FileChange;
  early: boolean;
}) {
  const summary = (
    <>
      <span class="mono grow">{file.old_path ? `${file.old_path} → ${file.path}` : file.path}</span>
      {file.status !== 'modified' && <span class="pill">{file.status}</span>}
      <LineCounts {...file} />
    </>
  );
  return (
    <div class="file">
      <Disclosure
        summary={summary}
        initiallyOpen={early && file.added_lines + file.removed_lines <= OPEN_LINES}
      >
        {() => <DiffView rowId={checkout.task_repository_id} file={file} />}
      </Disclosure>
    </div>
  );
}

function Checkout({ checkout, onRefresh }: { checkout: CheckoutChanges; onRefresh: () => void }) {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  const { files } = checkout;
  // For each diff the launcher compares all the files again, which is slow when they are many.
  const opened = files.length > FILES_AT_ONCE ? 0 : OPEN_FILES;
  return (
    <section class="stack" aria-label={checkout.repository_name}>
      <div class="section-head">
        <div class="grow">
          <h2>{checkout.repository_name}</h2>
          <p class="muted">
            {count(checkout.file_count, 'file')} changed against <code>{checkout.base_branch}</code>
            {checkout.has_uncommitted && ', with uncommitted work'}
          </p>
        </div>
        <LineCounts {...checkout} />
        <Button look="quiet" icon="refresh" label="Refresh" onClick={onRefresh} />
      </div>
      {files.length === 0 && <Empty icon="file" title="Nothing has changed yet" />}
      {files.slice(0, shown).map((file, index) => (
        <ChangedFile key={file.path} checkout={checkout} file={file} early={index < opened} />
      ))}
      {files.length > shown && (
        <Button onClick={() => setShown(shown + FILES_AT_ONCE)}>Show more files</Button>
      )}
      {checkout.truncated && <Note>Only the first {count(files.length, 'file')} are listed.</Note>}
    </section>
  );
}

function ShipButton({ checkouts }: { checkouts: CheckoutChanges[] }) {
  const uncommitted = checkouts.some((checkout) => checkout.has_uncommitted && !checkout.shelved);
  const unpushed = checkouts.some((checkout) => checkout.has_unpushed);
  if (!useCatalog().can('push_task') || !(uncommitted || unpushed)) {
    return null;
  }
  return (
    <div class="actions">
      <Button look="primary" onClick={() => setQuery({ tab: 'pr' })}>
        {uncommitted ? 'Commit and push…' : 'Push…'}
      </Button>
    </div>
  );
}

export function FilesTab() {
  const { data, problem, reload } = useChanges();
  if (data?.checkouts.length === 0 && !problem) {
    return <NoCheckout />;
  }
  return (
    <div class="page wide" tabIndex={0}>
      <ProblemNote problem={problem} onRetry={reload} />
      {!data && !problem && <Loading />}
      {data?.checkouts.map((checkout) => (
        <Checkout key={checkout.task_repository_id} checkout={checkout} onRefresh={reload} />
      ))}
      {data && <ShipButton checkouts={data.checkouts} />}
    </div>
  );
}
