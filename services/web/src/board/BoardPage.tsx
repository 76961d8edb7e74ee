import type { Task, Workflow } from '@schema';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

import { byId, useCatalog } from '../state/catalog';
import { setQuery, useAddress } from '../state/router';
import { tabStore, useStore } from '../state/store';
import { TaskPreview } from '../task/TaskPreview';
import { Button } from '../ui/Button';
import { Link } from '../ui/Link';
import { Empty, Loading, ProblemNote } from '../ui/Note';
import { useSettled, useShortcut, useTitle } from '../ui/hooks';
import { Columns } from './Columns';
import { CreateDialog } from './CreateDialog';
import { PauseSign } from './PauseSign';
import { Toolbar, clearFilters, filtersOf } from './Toolbar';
import { BoardFeed } from './feed';

const lastWorkflow = tabStore('workflow');

function NoTasks({ filtered, onCreate }: { filtered: boolean; onCreate?: () => void }) {
  if (filtered) {
    return (
      <Empty icon="search" title="No task matches">
        <Button onClick={clearFilters}>Clear the filters</Button>
      </Empty>
    );
  }
  return (
    <Empty icon="reply" title="No tasks yet">
      <p>Say what you want done, and an agent starts on it in a checkout of its own.</p>
      {onCreate && <Button onClick={onCreate}>Create the first task</Button>}
    </Empty>
  );
}

function Board({ workflow }: { workflow: Workflow }) {
  const { can, reload } = useCatalog();
  const query = useAddress().searchParams;
  const filters = { ...filtersOf(query), search: useSettled(filtersOf(query).search) };
  const filtered = Object.values(filters).some(Boolean);
  const feed = useMemo(() => new BoardFeed(workflow, reload), [JSON.stringify(workflow.steps)]);
  const { pages, problem } = useStore(feed);
  const [creating, setCreating] = useState(false);
  const create = can('create_task') ? () => setCreating(true) : undefined;
  const previewId = query.get('preview');
  const totals = workflow.steps.map((step) => pages[step.id]?.total);
  const isEmpty = workflow.steps.every(({ id }) => pages[id]?.total === 0 && !pages[id].scanning);
  const isHeld = Object.values(pages).some((page) =>
    page?.tasks.some((task) => task.waiting_for === 'paused'),
  );

  useLayoutEffect(() => feed.filter(filters), [feed, JSON.stringify(filters)]);
  useLayoutEffect(() => feed.follow(), [feed]);
  useShortcut('n', () => create?.());
  useTitle(workflow.name);

  function onCreated(task: Task) {
    lastWorkflow.set(task.workflow_id ?? '');
    setQuery({ step: task.workflow_step_id ?? '' });
    if (task.state !== 'created') {
      setQuery({ preview: task.id }, { replace: false });
    }
  }

  return (
    <main class="board">
      <Toolbar
        workflow={workflow}
        onChooseWorkflow={(id) => lastWorkflow.set(id)}
        onCreate={create}
      />
      <ProblemNote problem={problem?.code === 'unreachable' ? undefined : problem} />
      {isHeld && <PauseSign />}
      {totals.includes(undefined) ? (
        <Loading />
      ) : (
        <Columns feed={feed} pages={pages} filtered={filtered} />
      )}
      {isEmpty && <NoTasks filtered={filtered} onCreate={create} />}
      {creating && (
        <CreateDialog
          workflow={workflow}
          onCreated={onCreated}
          onClose={() => setCreating(false)}
        />
      )}
      {previewId && (
        <TaskPreview key={previewId} id={previewId} onClose={() => setQuery({ preview: '' })} />
      )}
    </main>
  );
}

export function BoardPage() {
  const { workflows, caller } = useCatalog();
  const workflow =
    byId(workflows, useStore(lastWorkflow)) ??
    byId(workflows, caller.workspace?.default_workflow_id) ??
    workflows[0];
  if (!workflow) {
    return (
      <main class="centred">
        <Empty icon="settings" title="This workspace has no workflow">
          <Link href="/settings/workflows" class="button">
            Go to workflows
          </Link>
        </Empty>
      </main>
    );
  }
  return <Board workflow={workflow} />;
}
