import { useEffect } from 'preact/hooks';

import { workspace } from '../api/credentials';
import { byId, useCatalog } from '../state/catalog';
import { setQuery, useAddress } from '../state/router';
import { SessionView } from '../transcript/SessionView';
import { Icon } from '../ui/Icon';
import { Link } from '../ui/Link';
import { type Tab, Tabs } from '../ui/Tabs';
import { useTitle } from '../ui/hooks';
import { lazy } from '../ui/lazy';
import { HistoryTab } from './HistoryTab';
import { PlanTab } from './PlanTab';
import { PluginTab } from './PluginTab';
import { StatusIcon, statusOfSession } from './Status';
import { TaskFrame } from './TaskFrame';
import { useTask } from './feed';
import { conversationKey, sessionName, useLeadingSession } from './sessions';

const FilesTab = lazy<object>(async () => (await import('../work/FilesTab')).FilesTab);
const PullRequestTab = lazy<object>(
  async () => (await import('../work/PullRequestTab')).PullRequestTab,
);
const TimelineTab = lazy<object>(async () => (await import('./TimelineTab')).TimelineTab);

function useSessionTabs(): Tab[] {
  const { task } = useTask();
  const catalog = useCatalog();
  if (task.sessions.length === 0) {
    const contentKey = conversationKey(task);
    return [{ id: 'conversation', name: 'Agent', content: <SessionView />, contentKey }];
  }
  return task.sessions.map((session) => ({
    id: session.id,
    name: sessionName(catalog, task, session),
    badge: task.sessions.length > 1 && <StatusIcon {...statusOfSession(session)} />,
    content: <SessionView session={session} />,
    contentKey: conversationKey(task, session),
  }));
}

function TaskTabs() {
  const { task } = useTask();
  const { views, caller } = useCatalog();
  const tabs: Tab[] = [
    ...useSessionTabs(),
    { id: 'plan', name: 'Plan', content: <PlanTab /> },
    { id: 'files', name: 'Files', content: <FilesTab /> },
    { id: 'pr', name: 'PR', content: <PullRequestTab /> },
    ...views.map((view) => ({ id: view.id, name: view.name, content: <PluginTab view={view} /> })),
    { id: 'timeline', name: 'Timeline', content: <TimelineTab /> },
    { id: 'history', name: 'History', content: <HistoryTab /> },
  ];
  const leading = useLeadingSession(task);
  const selected =
    byId(tabs, useAddress().searchParams.get('tab') ?? '') ?? byId(tabs, leading?.id) ?? tabs[0];
  useTitle(task.title);

  // A token that reaches every workspace may follow a link into another than the chosen one.
  useEffect(() => {
    if (task.workspace_id && task.workspace_id !== caller.workspace?.id) {
      workspace.set(task.workspace_id);
    }
  }, []);

  return (
    <Tabs
      label="Task views"
      tabs={tabs}
      selected={selected}
      onSelect={(tab) => setQuery({ tab })}
    />
  );
}

export function TaskPage({ id }: { id: string }) {
  const back = (
    <Link
      href="/"
      class="button quiet square"
      aria-label="Back to the board"
      title="Back to the board"
    >
      <Icon name="back" />
    </Link>
  );
  return (
    <main class="task">
      <TaskFrame id={id} before={back}>
        <TaskTabs />
      </TaskFrame>
    </main>
  );
}
