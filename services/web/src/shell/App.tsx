import { useEffect, useMemo } from 'preact/hooks';

import { token, workspace } from '../api/credentials';
import { BoardPage } from '../board/BoardPage';
import { CatalogContext, type LiveCatalog, loadCatalog } from '../state/catalog';
import { useAddress } from '../state/router';
import { useStore } from '../state/store';
import { TaskPage } from '../task/TaskPage';
import { Link } from '../ui/Link';
import { Loading, ProblemNote } from '../ui/Note';
import { useLoad } from '../ui/hooks';
import { lazy } from '../ui/lazy';
import { LinkDialog } from './LinkDialog';
import { SignIn } from './SignIn';
import { TopBar } from './TopBar';

const SettingsPage = lazy<{ section: string }>(
  async () => (await import('../settings/SettingsPage')).SettingsPage,
);
const OperationsPage = lazy<{ section: string; item: string }>(
  async () => (await import('../operations/OperationsPage')).OperationsPage,
);

const CATALOG_RETRY_MS = 3000;

function Page() {
  const [, area, part = '', item = ''] = useAddress().pathname.split('/');
  if (area === 'operations') {
    return <OperationsPage section={part} item={item} />;
  }
  if (area === 'tasks') {
    return <TaskPage key={part} id={part} />;
  }
  return area === 'settings' ? <SettingsPage section={part} /> : <BoardPage />;
}

function Workspace() {
  const { data, problem, reload } = useLoad(loadCatalog, []);
  const catalog = useMemo<LiveCatalog | undefined>(
    () => data && { ...data, reload, can: (name) => data.caller.operations.includes(name) },
    [data],
  );

  // No event tells of a change to the catalog, so look again whenever the user comes back.
  useEffect(() => {
    addEventListener('focus', reload);
    return () => removeEventListener('focus', reload);
  }, []);

  useEffect(() => {
    if (problem?.field === 'workspace_id') {
      workspace.set('');
    }
  }, [problem]);

  // The catalog is in PostgreSQL, and the operations page is needed most while that is down.
  const inOperations = useAddress().pathname.split('/')[1] === 'operations';
  useEffect(() => {
    const again = () => !document.hidden && reload();
    const timer = inOperations && problem ? setInterval(again, CATALOG_RETRY_MS) : undefined;
    return () => clearInterval(timer);
  }, [inOperations, problem]);

  if (!catalog && !inOperations) {
    return (
      <main class="centred">
        <div class="stack">
          {problem ? <ProblemNote problem={problem} onRetry={reload} /> : <Loading />}
          {problem?.status === 503 && (
            <Link href="/operations" class="button">
              Operators: see what is down
            </Link>
          )}
        </div>
      </main>
    );
  }
  return (
    <CatalogContext.Provider value={catalog}>
      {catalog && <TopBar />}
      <Page />
    </CatalogContext.Provider>
  );
}

export function App() {
  const secret = useStore(token);
  const chosen = useStore(workspace);
  return (
    <>
      {secret ? <Workspace key={`${secret} ${chosen}`} /> : <SignIn />}
      <LinkDialog />
    </>
  );
}
